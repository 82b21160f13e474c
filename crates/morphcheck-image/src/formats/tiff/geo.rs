//! GeoTIFF: where a picture lies on a map.

use std::collections::BTreeMap;
use std::io::{Seek, Write};

use morphcheck_value::{Array, Header};
use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, TiffKindStandard};
use tiff::tags::Tag;

use super::{Reader, numbers};
use crate::formats::{Failure, finite};

const KEYS: (&str, Tag) = ("GeoKeyDirectory", Tag::GeoKeyDirectoryTag);
const NUMBERS: (&str, Tag) = ("GeoDoubleParams", Tag::GeoDoubleParamsTag);
const TEXTS: [(&str, Tag); 2] = [("GeoAsciiParams", Tag::GeoAsciiParamsTag), ("GDAL_NODATA", Tag::GdalNodata)];

pub struct Map {
    /// For east and north: the step of a row, that of a column, and the place of the first pixel's centre.
    lines: [[f64; 3]; 2],
    tags: BTreeMap<String, String>,
}

/// Where a pixel's centre is in the file's raster: at its index if pixels are points, else half a pixel on.
fn centre(keys: &[f64]) -> f64 {
    if keys.chunks(4).any(|key| key == [1025.0, 0.0, 1.0, 2.0]) { 0.0 } else { 0.5 }
}

pub fn read(reader: &mut Reader) -> Result<Option<Map>, Failure> {
    let (points, scale) = (numbers(reader, Tag::ModelTiepointTag), numbers(reader, Tag::ModelPixelScaleTag));
    let lines = match (finite::<16>(numbers(reader, Tag::ModelTransformationTag)), &points[..], finite::<3>(scale)) {
        (Some(matrix), ..) => [[matrix[1], matrix[0], matrix[3]], [matrix[5], matrix[4], matrix[7]]],
        (_, &[column, row, _, east, north, _], Some([across, down, _])) => {
            [[0.0, across, east - column * across], [-down, 0.0, north + row * down]]
        }
        (_, [], Some([across, down, _])) => [[0.0, across, 0.0], [-down, 0.0, 0.0]],
        (_, [], None) => return Ok(None),
        _ => return Err("a map that is placed by tie points alone isn't read".into()),
    };
    let centre = centre(&numbers(reader, KEYS.1));
    let mut tags = BTreeMap::new();
    for (name, tag) in [KEYS, NUMBERS] {
        tags.insert(name.into(), Vec::from_iter(numbers(reader, tag).iter().map(f64::to_string)).join(" "));
    }
    tags.extend(TEXTS.iter().filter_map(|&(name, tag)| Some((name.into(), reader.get_tag_ascii_string(tag).ok()?))));
    Ok(Some(Map { lines: lines.map(|[row, column, start]| [row, column, start + centre * (row + column)]), tags }))
}

impl Map {
    pub fn place(self, header: &mut Header) {
        let (rows, [east, north]) = (header.spacing.len() - 2, self.lines);
        header.spacing[rows..].copy_from_slice(&[0, 1].map(|axis| east[axis].hypot(north[axis])));
        let line = |[row, column, start]: [f64; 3], up| {
            if rows == 0 { [row, column, up, start] } else { [up, row, column, start] }
        };
        header.affine = Some([line(east, 0.0), line(north, 0.0), line([0.0; 3], 1.0), [0.0, 0.0, 0.0, 1.0]]);
        header.meaning.tags.extend(self.tags);
    }
}

pub fn write<W: Write + Seek>(page: &mut DirectoryEncoder<W, TiffKindStandard>, image: &Array) -> TiffResult<()> {
    let Some(Header { spacing, affine: Some(affine), meaning, .. }) = image.header.as_deref() else { return Ok(()) };
    let list = |name| Some(Vec::from_iter(meaning.tags.get(name)?.split(' ').filter_map(|it| it.parse::<f64>().ok())));
    let Some(keys) = list(KEYS.0) else { return Ok(()) };
    let rows = spacing.len() - 2;
    let [east, north] = [affine[0], affine[1]]
        .map(|line| [line[rows + 1], line[rows], 0.0, line[3] - centre(&keys) * (line[rows] + line[rows + 1])]);
    if east[1] == 0.0 && north[0] == 0.0 && east[0] > 0.0 && north[1] < 0.0 {
        page.write_tag(Tag::ModelPixelScaleTag, &[east[0], -north[1], 0.0][..])?;
        page.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, east[3], north[3], 0.0][..])?;
    } else {
        page.write_tag(Tag::ModelTransformationTag, [east, north, [0.0; 4], [0.0, 0.0, 0.0, 1.0]].as_flattened())?;
    }
    if !keys.is_empty() {
        page.write_tag(KEYS.1, &Vec::from_iter(keys.iter().map(|&key| key as u16))[..])?;
    }
    if let Some(numbers) = list(NUMBERS.0).filter(|numbers| !numbers.is_empty()) {
        page.write_tag(NUMBERS.1, &numbers[..])?;
    }
    let mut texts = TEXTS.iter().filter_map(|&(name, tag)| Some((tag, meaning.tags.get(name)?)));
    texts.try_for_each(|(tag, text)| page.write_tag(tag, text.as_str()))
}
