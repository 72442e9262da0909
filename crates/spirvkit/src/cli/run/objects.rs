//! Images, pipes and `.npy` files as the command line names them.

use std::borrow::Cow;
use std::error::Error;
use std::path::Path;

use crate::run::{
    Argument, Array, Image, ImageLayout, ImageType, ParameterKind, Pipe, Sampler, Scalar, TexelFormat,
};

use super::data::{Buffer, Element, read_file};
use crate::cli::failure::{Failure, shown};

/// Why a SPEC cannot be used.
type Parsed<T> = Result<T, Box<dyn Error>>;

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

fn read(path: &Path) -> Parsed<Vec<u8>> {
    match read_file(path) {
        Ok(contents) => Ok(contents),
        Err(Failure::Usage(why)) => Err(why.into()),
        Err(_) => Err(format!("cannot read {}", shown(path)).into()),
    }
}

impl Buffer {
    /// NumPy makes doubles and 64-bit integers unless it is told otherwise, so the type must be the
    /// parameter's. Bytes pass for anything.
    pub fn from_npy(file: &[u8], kind: ParameterKind) -> Parsed<Self> {
        let Array { element: given, is_signed, shape, bytes } = Array::from_npy(file)?;
        let element = Element { scalar: if given == Scalar::Bool { Scalar::I8 } else { given }, is_signed };
        match kind {
            ParameterKind::Buffer { element: Some(wanted) } | ParameterKind::Value { vector: Some((wanted, _)), .. }
                if wanted != given && wanted.bytes().min(given.bytes()) > 1 =>
            {
                Err(format!("it holds {element}, but the kernel takes {wanted}s; convert it with astype(), or view(\"u1\")").into())
            }
            _ => Ok(Self { element, bytes, shape }),
        }
    }

    /// Its bytes, if there is also room for a file that is made from them.
    fn copy(&self) -> Parsed<Vec<u8>> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(3 * self.bytes.len())
            .map_err(|_| "there is not enough memory for this format; raw bytes need none")?;
        copy.extend_from_slice(&self.bytes);
        copy.shrink_to_fit();
        Ok(copy)
    }

    /// What a file of this name holds of it.
    pub fn to_file(&self, path: &Path) -> Parsed<Cow<'_, [u8]>> {
        if has_ending(path, "png") {
            return Err("only an image can be saved as PNG".into());
        } else if !has_ending(path, "npy") {
            return Ok(Cow::Borrowed(&self.bytes));
        }
        let Element { scalar: element, is_signed } = self.element;
        let shape =
            if self.shape.is_empty() { vec![self.bytes.len() / element.bytes()] } else { self.shape.clone() };
        Ok(Array { element, is_signed, shape, bytes: self.copy()? }.to_npy().into())
    }
}

/// An `image:` argument.
pub struct ImageData {
    pub texels: Buffer,
    layout: ImageLayout,
    ty: ImageType,
    sampler: Option<Sampler>,
}

/// What follows an image's file or size.
#[derive(Default)]
struct Settings {
    format: Option<TexelFormat>,
    size: Option<[u32; 3]>,
    layers: Option<u32>,
    levels: Option<u32>,
    samples: Option<u32>,
    sampler: Vec<String>,
}

fn count(text: &str) -> Parsed<u32> {
    Ok(text.parse().map_err(|_| format!("{text:?} is not a count"))?)
}

fn size(text: &str) -> Parsed<[u32; 3]> {
    let sizes: Vec<_> = text.splitn(3, 'x').map(count).collect::<Parsed<_>>()?;
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

impl Settings {
    fn parse(list: &str) -> Parsed<Self> {
        let mut settings = Self::default();
        for setting in list.split(',').skip(1) {
            match setting.split_once('=') {
                Some(("format", name)) => settings.format = Some(name.parse()?),
                Some(("size", sizes)) => settings.size = Some(size(sizes)?),
                Some(("layers", number)) => settings.layers = Some(count(number)?),
                Some(("levels", number)) => settings.levels = Some(count(number)?),
                Some(("samples", number)) => settings.samples = Some(count(number)?),
                _ => settings.sampler.push(setting.into()),
            }
        }
        Ok(settings)
    }

    /// The layout of an image whose file, if it has one, does not tell.
    fn layout(&self, ty: &ImageType) -> Parsed<ImageLayout> {
        let usual = match ty.component {
            Some(Scalar::I64) => "r64ui",
            Some(scalar) if !scalar.is_float() => "rgba32ui",
            _ => "rgba32f",
        };
        let format = self.format.or(ty.format).map_or_else(|| usual.parse(), Ok)?;
        let mut layout = ImageLayout::new(format, self.size.ok_or("a file of raw texels needs `,size=WxH`")?);
        layout.layers = self.layers.unwrap_or(ty.least_layers());
        (layout.levels, layout.samples) = (self.levels.unwrap_or(1), self.samples.unwrap_or(1));
        Ok(layout)
    }

    /// A picture in the shape and the format that are asked for. Its rows hold the layers one after the other.
    fn adapt(&self, image: Image, ty: &ImageType) -> Parsed<Image> {
        let mut layout = *image.layout();
        if layout.layers == 1 {
            let rows = if ty.has_layers() && ty.axes() == 1 { layout.size[1] } else { ty.least_layers() };
            layout.layers = self.layers.unwrap_or(rows);
            layout.size[1] /= layout.layers.max(1);
        }
        (layout.size, layout.samples) =
            (self.size.unwrap_or(layout.size), self.samples.unwrap_or(layout.samples));
        let has_integers = ty.component.is_some_and(|scalar| !scalar.is_float());
        let format = self.format.or(ty.format).unwrap_or(if has_integers {
            layout.format.as_integers()
        } else {
            layout.format
        });
        Ok(Image::new(layout, image.into_bytes())?.convert(format)?.with_levels(self.levels.unwrap_or(1))?)
    }
}

impl ImageData {
    /// `FILE` or `FORMAT[WxH]`, then settings after commas.
    pub fn parse(spec: &str, ty: Option<ImageType>) -> Parsed<Self> {
        let ty = ty.ok_or("the parameter is not an image")?;
        // A file's name may have commas too, but no setting has a dot.
        let dot = spec.rfind('.').unwrap_or(0);
        let (source, list) = spec.split_at(spec[dot..].find(',').map_or(spec.len(), |comma| dot + comma));
        let (mut settings, path) = (Settings::parse(list)?, Path::new(source));
        let image =
            if let Some((format, sizes)) = source.strip_suffix(']').and_then(|head| head.split_once('[')) {
                settings.format = if format.is_empty() { settings.format } else { Some(format.parse()?) };
                settings.size = Some(size(sizes)?);
                Image::zeroed(settings.layout(&ty)?)?
            } else if has_ending(path, "png") {
                settings.adapt(Image::from_png(&read(path)?)?, &ty)?
            } else if has_ending(path, "npy") {
                settings.adapt(Image::from_array(Array::from_npy(&read(path)?)?, &ty)?, &ty)?
            } else {
                let texels = read(path)?;
                Image::new(settings.layout(&ty)?, texels)?
            };
        let sampler =
            (!settings.sampler.is_empty()).then(|| settings.sampler.join(",").parse()).transpose()?;
        let (layout, (scalar, is_signed)) = (*image.layout(), image.layout().format.element());
        let texels =
            Buffer { element: Element { scalar, is_signed }, bytes: image.into_bytes(), shape: Vec::new() };
        Ok(Self { texels, layout, ty, sampler })
    }

    pub fn argument(&mut self) -> Argument<'_> {
        match self.sampler {
            Some(sampler) => Argument::SampledImage(self.layout, &self.texels.bytes, sampler),
            None => Argument::Image(self.layout, &mut self.texels.bytes),
        }
    }

    pub fn to_file(&self, path: &Path) -> Parsed<Cow<'_, [u8]>> {
        let image = || Parsed::Ok(Image::new(self.layout, self.texels.copy()?)?);
        Ok(match () {
            () if has_ending(path, "png") => image()?.to_png()?.into(),
            () if has_ending(path, "npy") => image()?.to_array(&self.ty).to_npy().into(),
            () => Cow::Borrowed(&self.texels.bytes),
        })
    }
}

/// A `pipe:` argument, and what is left in it after the run.
pub struct PipeData {
    pub pipe: Pipe,
    pub packets: Buffer,
}

impl PipeData {
    /// `TYPE[CAPACITY]`, then perhaps `:` and its first packets or `@` and a file of them.
    pub fn parse(spec: &str) -> Parsed<Self> {
        const FORM: &str = "a pipe is written as pipe:u32[64], or as pipe:12[64] for packets of 12 bytes";
        let (name, (capacity, first)) =
            spec.split_once('[').and_then(|(name, rest)| Some((name, rest.split_once(']')?))).ok_or(FORM)?;
        let (element, components) = match name.parse() {
            Ok(bytes) => (Element { scalar: Scalar::I8, is_signed: false }, (1, bytes)),
            Err(_) => Element::parse(name)
                .map(|(element, count)| (element, (count, if count == 3 { 4 } else { count as u32 })))
                .ok_or(FORM)?,
        };
        let pipe = Pipe::new(element.scalar.bytes() as u32 * components.1, count(capacity)?)?;
        let kind = ParameterKind::Buffer { element: Some(element.scalar) };
        pipe.write(&match first.split_at_checked(1) {
            None if first.is_empty() => Vec::new(),
            Some((":", list)) => element.bytes_of(list, components.0)?,
            Some(("@", path)) if has_ending(path.as_ref(), "npy") => {
                Buffer::from_npy(&read(path.as_ref())?, kind)?.bytes
            }
            Some(("@", path)) => read(path.as_ref())?,
            _ => return Err(FORM.into()),
        })?;
        Ok(Self { pipe, packets: Buffer { element, bytes: Vec::new(), shape: Vec::new() } })
    }
}
