//! The smallest cases of a space, all of them up to some bound.

use morphcheck::random::Stream;
use morphcheck::space::{Space, take_digit};
use morphcheck::words::counted;
use morphcheck_formula::features::spatial_axes;
use morphcheck_formula::{Case, Cases, Input, Problem};
use morphcheck_value::{Array, Value};

const MODELS: u64 = 32;
const MOST_ELEMENTS: usize = 9;
const LONGEST_SIDE: usize = 3;

/// Ever more of an input's values: each level's new ones, and words for all up to them.
type Levels = Vec<(Vec<Value>, String)>;

/// Arrays of the darkest and the brightest value that the models hold, by their number of elements.
fn patterns(input: &dyn Input, models: &[&Array]) -> Levels {
    let model = models[0];
    let alike = || models.iter().filter(|it| it.dtype() == model.dtype()).flat_map(|it| it.items());
    let mut values: Vec<_> = alike().filter_map(|it| Some((it.as_float().filter(|it| it.is_finite())?, it))).collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (Some((_, low)), Some((_, high))) = (values.first(), values.last()) else { return Vec::new() };
    // Channels stay as they are.
    let free = if input.listed() > 0 { spatial_axes(model) } else { model.shape().len() }.min(4);
    let longest = if free == 1 { MOST_ELEMENTS } else { LONGEST_SIDE } as u128;
    let shape = |mut index: u128| {
        let sides: Vec<_> = (0..free).map(|_| take_digit(&mut index, longest) as usize + 1).collect();
        [&sides, &model.shape()[free..]].concat()
    };
    let shapes: Vec<_> = (0..longest.pow(free as u32)).map(shape).collect();
    let level = |count: usize| {
        let pattern = |shape: &Vec<usize>, bits: u32| {
            let items: Vec<_> =
                (0..count).map(|at| if bits >> at & 1 == 1 { high.clone() } else { low.clone() }).collect();
            let array = Array::from_scalars(model.dtype(), shape.clone(), &items).ok()?;
            Some(array.with_header(model.header.clone()).into())
        };
        let fitting = shapes.iter().filter(|shape| shape.iter().product::<usize>() == count);
        let all = fitting.flat_map(|shape| (0..1 << count).filter_map(move |bits| pattern(shape, bits)));
        let sides = if free > 1 { format!(" and sides up to {LONGEST_SIDE}") } else { String::new() };
        let words = format!("every array of {low} and {high} with up to {}{sides}", counted(count as u64, "element"));
        (all.filter(|value| input.admits(value, &[])).collect::<Vec<_>>(), words)
    };
    (1..=MOST_ELEMENTS).map(level).filter(|(values, _)| !values.is_empty()).collect()
}

fn levels(input: &dyn Input, models: &[&Value], most: u128) -> Result<Levels, Problem> {
    let arrays: Vec<_> =
        models.iter().filter_map(|it| it.as_array()).map(AsRef::as_ref).filter(|it| !it.shape().is_empty()).collect();
    let size = input.size(&[]).filter(|_| input.listed() == 0);
    if !arrays.is_empty() && size.is_none_or(|size| size > 16) {
        return Ok(patterns(input, &arrays));
    }
    let (mut levels, mut start, size) = (Vec::new(), 0, size.unwrap_or(0));
    while start < size.min(most) {
        let end = (2 * start).clamp(1, size);
        let words =
            if end == size { "every value".into() } else { format!("the first {}", counted(end as u64, "value")) };
        levels.push(((start..end).map(|index| input.nth(index, &[])).collect::<Result<_, _>>()?, words));
        start = end;
    }
    Ok(levels)
}

/// At most `most` cases, and words for what they exhaust. None if the space has no small cases.
pub fn small_cases(cases: &Cases, most: usize) -> Result<Option<(Vec<Case>, String)>, Problem> {
    if let Some(size) = cases.size().filter(|&size| size <= most as u128 && cases.listed() == 0) {
        return Ok(Some(((0..size).map(|index| cases.nth(index)).collect::<Result<_, _>>()?, "every case".into())));
    }
    if cases.is_filtered() || cases.members().any(|(_, named)| !named.input.depends().is_empty()) {
        return Ok(None);
    }
    let models = (0..MODELS).map(|index| cases.probe(Stream::new(0), index, None)).collect::<Result<Vec<_>, _>>()?;
    let of_member = |(at, named): (usize, &morphcheck_formula::inputs::NamedInput)| {
        levels(&*named.input, &Vec::from_iter(models.iter().map(|case| &case[at])), most as u128)
    };
    let all = cases.members().map(of_member).collect::<Result<Vec<_>, _>>()?;
    if all.iter().any(Vec::is_empty) {
        return Ok(None);
    }
    // The input with the fewest values so far gets its next level, for as long as the product fits.
    let mut taken = vec![1; all.len()];
    let count =
        |member: usize, taken: usize| all[member][..taken].iter().map(|(values, _)| values.len()).sum::<usize>();
    loop {
        let fits = |&grown: &usize| {
            let size = |at| count(at, taken[at] + usize::from(at == grown));
            taken[grown] < all[grown].len() && (0..all.len()).map(size).fold(1, usize::saturating_mul) <= most
        };
        let Some(grown) = (0..all.len()).filter(fits).min_by_key(|&at| count(at, taken[at])) else { break };
        taken[grown] += 1;
    }
    let (mut small, mut words) = (vec![models[0].clone()], Vec::new());
    for ((at, named), levels) in cases.members().zip(all.iter().zip(taken).map(|(levels, taken)| &levels[..taken])) {
        let with = |value: &Value| {
            Vec::from_iter(
                small.iter().map(|case| [&case[..at], std::slice::from_ref(value), &case[at + 1..]].concat()),
            )
        };
        small = levels.iter().flat_map(|(values, _)| values).flat_map(with).take(most + 1).collect();
        words.push(format!("{} as {}", named.name, levels[levels.len() - 1].1));
    }
    Ok((small.len() <= most).then(|| (small, words.join(" with "))))
}
