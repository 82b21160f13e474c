//! What ImageJ, OME, tifffile and MetaMorph say about a file's slices: how many, along what, and how far apart.

use std::io::{Seek, Write};

use morphcheck_formula::Extent;
use morphcheck_value::{Array, Header, json};
use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, Rational, TiffKindStandard};
use tiff::tags::Tag;

use super::Reader;
use super::page::Page;
use crate::formats::Failure;
use crate::formats::placement::{INCH, density};

/// The tag with the name of a calibrated image's unit.
pub const UNIT: &str = "unit";
const METAMORPH_PLANES: Tag = Tag::Unknown(33629);

#[derive(Default)]
pub struct Stack {
    pub slices: usize,
    pub no_volume: Option<String>,
    /// Between slices, rows and columns.
    pub spacing: Option<[f64; 3]>,
    unit: String,
}

fn millimetres(unit: &str) -> Option<f64> {
    Some(match unit {
        "nm" => 1e-6,
        "um" | "µm" | "μm" | "\\u00B5m" | "&#181;m" | "micron" | "microns" => 0.001,
        "mm" => 1.0,
        "cm" => 10.0,
        "inch" | "in" => INCH,
        "m" | "meter" => 1000.0,
        _ => return None,
    })
}

fn positive(text: Option<&str>) -> Option<f64> {
    text?.trim().parse::<f64>().ok().map(f64::abs).filter(|number| number.is_normal())
}

impl Stack {
    pub fn read(reader: &mut Reader, page: &Page, pages: usize, density: Option<[f64; 2]>) -> Result<Self, Failure> {
        if reader.image_ifd().find_entry(METAMORPH_PLANES).is_some_and(|planes| planes.count() > pages as u64) {
            return Err("a MetaMorph stack isn't read".into());
        }
        let description = reader.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        let plain = Self { slices: pages, ..Self::default() };
        if description.starts_with("ImageJ=") {
            plain.after_imagej(&description, density)
        } else if description.contains("<OME") {
            Ok(plain.after_ome(&description, page))
        } else {
            Ok(plain.after_tifffile(&description, page))
        }
    }

    /// Pages make a volume only if they run along one axis, and that is not the channels'.
    fn along(self, [slices, channels, times]: [usize; 3]) -> Self {
        let no_volume = (channels > 1 || (slices > 1 && times > 1)).then(|| {
            format!("its pages are a hyperstack, with slices: {slices}, channels: {channels}, times: {times}")
        });
        Self { no_volume, ..self }
    }

    fn after_imagej(mut self, description: &str, density: Option<[f64; 2]>) -> Result<Self, Failure> {
        let value = |key: &str| description.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        let count = |key| positive(value(key)).map_or(1, |count| count as usize);
        let (images, apart) = (count("images"), positive(value("spacing")));
        if self.slices == 1 {
            self.slices = images.max(1);
        } else if images > self.slices {
            return Err(format!("it is cut short: it has {} of its {images} pages", self.slices).into());
        }
        if value("unit").is_some() || apart.is_some() {
            let [across, down] = density.unwrap_or([1.0; 2]);
            self.unit = value("unit").unwrap_or_default().trim().into();
            let scale = |key| share(value(key), &self.unit);
            self.spacing = Some([apart.unwrap_or(1.0) * scale("zunit"), scale("yunit") / down, 1.0 / across]);
        }
        Ok(self.along(["slices", "channels", "frames"].map(count)))
    }

    fn after_ome(mut self, description: &str, page: &Page) -> Self {
        let Some((_, pixels)) = description.split_once("Pixels ") else { return self };
        let attributes = pixels.split('>').next().unwrap_or_default();
        let value = |key: &str| {
            let mut parts = attributes.split(['"', '\'']);
            std::iter::from_fn(|| parts.next().zip(parts.next()))
                .find(|(name, _)| name.trim() == format!("{key}="))
                .map(|it| it.1)
        };
        let count = |key| positive(value(key)).map_or(1, |count| count as usize);
        let unit = |axis: &str| value(&format!("PhysicalSize{axis}Unit")).unwrap_or("um");
        let step =
            |axis: &str| Some(positive(value(&format!("PhysicalSize{axis}")))? * share(Some(unit(axis)), unit("X")));
        self.spacing = step("X").map(|across| [step("Z").unwrap_or(1.0), step("Y").unwrap_or(across), across]);
        self.unit = unit("X").into();
        let counts = [count("SizeZ"), count("SizeC").div_ceil(page.extent.channels.max(1)), count("SizeT")];
        if counts.into_iter().fold(1, usize::saturating_mul) != self.slices {
            return Self { no_volume: Some("its pages are not just those of one OME image".into()), ..self };
        }
        self.along(counts)
    }

    fn after_tifffile(mut self, description: &str, page: &Page) -> Self {
        let Ok(stated) = json::parse(description) else { return self };
        let lengths = stated["shape"].as_array().into_iter().flatten().filter_map(|length| length.as_u64());
        let mut lengths = Vec::from_iter(lengths.map(|length| length as usize).filter(|&length| length > 1));
        let Extent { width, height, channels, .. } = page.extent;
        lengths.truncate(lengths.len().saturating_sub([width, height, channels].iter().filter(|&&it| it > 1).count()));
        if stated["truncated"] == true && self.slices == 1 {
            self.slices = lengths.iter().copied().fold(1, usize::saturating_mul);
        }
        self.no_volume =
            (lengths.len() > 1).then(|| format!("its pages run along several axes, of lengths {lengths:?}"));
        self
    }

    pub fn calibrate(&self, header: &mut Header) {
        if let Some(spacing) = self.spacing {
            header.spacing = spacing[3 - header.spacing.len()..].to_vec();
            header.meaning.unit = millimetres(&self.unit);
            header.meaning.tags.insert(UNIT.into(), self.unit.clone());
        }
    }
}

/// One unit in terms of another.
fn share(unit: Option<&str>, of: &str) -> f64 {
    unit.and_then(millimetres).zip(millimetres(of)).map_or(1.0, |(unit, of)| unit / of)
}

fn rational(number: f64) -> Rational {
    let below = (1e9 / number.max(1.0)).log10().floor().max(0.0) as u32;
    Rational { n: (number * 10_f64.powi(below as i32)).round() as u32, d: 10_u32.pow(below) }
}

/// A picture's size as its resolution. Only ImageJ's description can hold a volume's, or another unit.
pub fn write<W: Write + Seek>(page: &mut DirectoryEncoder<W, TiffKindStandard>, image: &Array) -> TiffResult<()> {
    let Some(Header { spacing, meaning, .. }) = image.header.as_deref() else { return Ok(()) };
    let named = ["um", "mm", "m"].into_iter().find(|name| spacing.len() == 3 && millimetres(name) == meaning.unit);
    let (dots, unit_code) = match (meaning.tags.get(UNIT).map(String::as_str).or(named), density(image, INCH)) {
        (Some(unit), _) => {
            let (slices, unit) = (Extent::of(image).depth, if millimetres(unit) == Some(0.001) { "um" } else { unit });
            let mut description = format!("ImageJ=1.11a\nimages={slices}\nslices={slices}\nunit={unit}\n");
            if let [apart, _, _] = spacing[..] {
                description += &format!("spacing={apart}\n");
            }
            let ascii = description.replace(|letter: char| !letter.is_ascii(), "?");
            page.write_tag(Tag::ImageDescription, ascii.as_str())?;
            ([1, 2].map(|back| 1.0 / spacing[spacing.len() - back]), 1_u16)
        }
        (None, Some(dots)) => (dots, 2),
        (None, None) => return Ok(()),
    };
    page.write_tag(Tag::XResolution, rational(dots[0]))?;
    page.write_tag(Tag::YResolution, rational(dots[1]))?;
    page.write_tag(Tag::ResolutionUnit, unit_code)
}
