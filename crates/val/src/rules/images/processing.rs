//! The three `SPV_QCOM_image_processing` extensions.

use super::*;

/// The loads of the texture and of the sampler in word `word`: one load, if they came combined.
fn loads(at: Site<'_>, word: usize) -> [Site<'_>; 2] {
    let operand = at.def_at(word);
    if operand.op() == Op::SampledImage { [operand.def_at(3), operand.def_at(4)] } else { [operand; 2] }
}

fn is_decorated(load: Site<'_>, decoration: Decoration) -> bool {
    load.op() == Op::Load && load.cx.decorations.has(load.id(3), decoration)
}

fn expect_decorated(at: Site<'_>, word: usize, load: Site<'_>, decoration: Decoration) -> Check {
    require!(
        at,
        is_decorated(load, decoration),
        PROCESSING,
        "{} must be loaded from a variable decorated {decoration}, but {} is not",
        at.operand_name(word),
        load.result().unwrap_or(at.id(word))
    );
    Ok(())
}

pub fn weighted(at: Site<'_>) -> Check {
    expect_decorated(at, 5, loads(at, 5)[0], Decoration::WeightTextureQCOM)
}

pub fn block_match(at: Site<'_>) -> Check {
    let has_window = matches!(at.op(), Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM);
    for word in [3, 5] {
        let [texture, sampler] = loads(at, word);
        expect_decorated(at, word, texture, Decoration::BlockMatchTextureQCOM)?;
        if has_window {
            expect_decorated(at, word, sampler, Decoration::BlockMatchSamplerQCOM)?;
        }
    }
    Ok(())
}

/// Checks that the image in word `word` is not set aside for image processing.
pub fn check_ordinary_use(at: Site<'_>, word: usize) -> Check {
    use Capability as Has;
    if !at.cx.has_any(&[
        Has::TextureSampleWeightedQCOM,
        Has::TextureBlockMatchQCOM,
        Has::TextureBlockMatch2QCOM,
    ]) {
        return Ok(());
    }
    use Decoration as As;
    for decoration in [As::WeightTextureQCOM, As::BlockMatchTextureQCOM, As::BlockMatchSamplerQCOM] {
        let is_free = !loads(at, word).iter().any(|&load| is_decorated(load, decoration));
        require!(
            at,
            is_free,
            PROCESSING,
            "{} is a {decoration}, which only image processing takes",
            at.id(word)
        );
    }
    Ok(())
}

pub fn check_gather_mode(at: Site<'_>) -> Check {
    at.expect(6, ARGUMENT, &INT32)?;
    let Some(mode) = at.constant_at(6).map(|mode| GatherModes(mode as u32)) else { return Ok(()) };
    require!(at, mode.entry().is_some(), ARGUMENT, "Mode must be a gather mode, but is {}", mode.0);
    // The extension names these; the grammar does not.
    let needed = match mode {
        GatherModes::Gather4x1QCOM => Capability::ImageGatherLinearQCOM,
        _ => Capability::ImageGatherExtendedModesQCOM,
    };
    require!(at, at.cx.has(needed), CAPABILITY, "{mode} needs the capability {needed}");
    Ok(())
}
