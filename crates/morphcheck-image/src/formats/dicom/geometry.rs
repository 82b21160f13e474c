//! Where a DICOM file's samples lie. Each kind of file says so in its own tags.

use dicom_dictionary_std::tags;
use morphcheck_value::{Header, Meaning, World};

use super::{Item, Object, by_frame, floats, items, number, text, varies};
use crate::formats::{Failure, cross, dot, finite};

/// Millimetres between rows and between columns.
fn pixel_spacing(object: &Object) -> Result<Option<[f64; 2]>, Failure> {
    let tags = [
        tags::PIXEL_SPACING,
        tags::IMAGER_PIXEL_SPACING,
        tags::NOMINAL_SCANNED_PIXEL_SPACING,
        tags::IMAGE_PLANE_PIXEL_SPACING,
    ];
    if tags.iter().any(|&tag| varies(object, tag, 0.0)) {
        return Err("its frames differ in their pixel spacing".into());
    }
    let is_usable = |steps: &[f64; 2]| steps.iter().all(|step| step.is_normal());
    let stated = tags.into_iter().filter_map(|tag| floats(object, tag)).find(is_usable);
    // An ultrasound picture's regions have other units too, such as seconds.
    let in_centimetres = |region: &Item| {
        let step = |units, delta| region.get(delta)?.to_float64().ok().filter(|_| number(region, units) == Some(3));
        let down = step(tags::PHYSICAL_UNITS_Y_DIRECTION, tags::PHYSICAL_DELTA_Y)?;
        Some([10.0 * down, 10.0 * step(tags::PHYSICAL_UNITS_X_DIRECTION, tags::PHYSICAL_DELTA_X)?]).filter(is_usable)
    };
    let regions = Vec::from_iter(items(object, tags::SEQUENCE_OF_ULTRASOUND_REGIONS).iter().filter_map(in_centimetres));
    if stated.is_none() && regions.iter().any(|region| *region != regions[0]) {
        return Err("its ultrasound regions differ in their pixel spacing".into());
    }
    Ok(stated.or(regions.first().copied()).map(|steps| steps.map(f64::abs)))
}

/// The step from frame to frame, if the file says where each lies; or why there is no such step.
fn frame_step(object: &Object, frames: usize, normal: [f64; 3]) -> Result<Option<[f64; 3]>, String> {
    let kinds = [tags::NUMBER_OF_ENERGY_WINDOWS, tags::NUMBER_OF_DETECTORS, tags::NUMBER_OF_TIME_SLOTS];
    let is_one_run = number(object, tags::NUMBER_OF_SLICES) == Some(frames);
    if !is_one_run && kinds.into_iter().any(|tag| number(object, tag).is_some_and(|count| count > 1)) {
        return Err("its frames are those of several energy windows, detectors or time slots".into());
    }
    if text(object, tags::DIMENSION_ORGANIZATION_TYPE).is_some_and(|kind| kind.starts_with("TILED")) {
        return Err("its frames are tiles".into());
    }
    if varies(object, tags::IMAGE_ORIENTATION_PATIENT, 1e-3) {
        return Err("its frames differ in their orientation".into());
    }
    let mut places = Vec::from_iter(by_frame(object, tags::IMAGE_POSITION_PATIENT).into_iter().filter_map(finite::<3>));
    if places.len() < 2 {
        let offsets =
            [tags::GRID_FRAME_OFFSET_VECTOR, tags::SLICE_LOCATION_VECTOR].map(|tag| by_frame(object, tag).concat());
        let offsets = offsets.into_iter().find(|offsets| offsets.len() > 1).unwrap_or_default();
        places = offsets.into_iter().map(|offset| normal.map(|part| part * offset)).collect();
    }
    let [first, .., last] = places[..] else { return Ok(None) };
    if places.len() != frames {
        return Err(format!("it has {} positions for {frames} frames", places.len()));
    }
    let step = [0, 1, 2].map(|at| (last[at] - first[at]) / (frames - 1) as f64);
    let length = dot(step, step).sqrt();
    // Positions are decimals, and often short ones.
    let is_in_line = |(nth, place): (usize, &[f64; 3])| {
        (0..3).all(|at| (first[at] + nth as f64 * step[at] - place[at]).abs() <= 0.01 * length + 1e-3)
    };
    match places.iter().enumerate().all(is_in_line) {
        // Frames that are all in one place follow each other in time.
        true => Ok(Some(step).filter(|_| length > 1e-6)),
        false => Err("its frames are not evenly spaced".into()),
    }
}

/// The header, with its affine to the patient's left, posterior and superior; and why the frames make no volume.
pub fn read(object: &Object, frames: usize) -> Result<(Header, Option<String>), Failure> {
    let stated = pixel_spacing(object)?;
    let aspect =
        floats(object, tags::PIXEL_ASPECT_RATIO).map(|[down, across]| down / across).filter(|it| it.is_normal());
    let [down, across] = stated.unwrap_or([aspect.unwrap_or(1.0).abs(), 1.0]);
    let cosines = floats::<6>(object, tags::IMAGE_ORIENTATION_PATIENT).filter(|it| it.iter().any(|&part| part != 0.0));
    let origin = floats::<3>(object, tags::IMAGE_POSITION_PATIENT);
    let [row, column] = cosines.map_or([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], |[a, b, c, d, e, f]| [[a, b, c], [d, e, f]]);
    let normal = cross(row, column);
    let nominal =
        [tags::SPACING_BETWEEN_SLICES, tags::SLICE_THICKNESS].into_iter().filter_map(|tag| floats(object, tag));
    let nominal = nominal.map(|[apart]| apart).find(|apart| apart.is_normal()).unwrap_or(1.0);
    let measured = if frames > 1 { frame_step(object, frames, normal) } else { Ok(None) };
    let (step, apart) = match measured {
        Ok(Some(step)) => (step, dot(step, step).sqrt()),
        _ => (normal.map(|part| part * nominal), nominal.abs()),
    };
    let affine = ((cosines.is_some() || origin.is_some()) && measured.is_ok()).then(|| {
        let start = origin.unwrap_or_default();
        let line = |at: usize| match frames {
            1 => [column[at] * down, row[at] * across, step[at], start[at]],
            _ => [step[at], column[at] * down, row[at] * across, start[at]],
        };
        [line(0), line(1), line(2), [0.0, 0.0, 0.0, 1.0]]
    });
    let meaning = Meaning { world: Some(World::Lps), unit: stated.map(|_| 1.0), ..Meaning::default() };
    let spacing = [apart, down, across][usize::from(frames == 1)..].to_vec();
    Ok((Header { spacing, affine, meaning, ..Header::default() }, measured.err()))
}
