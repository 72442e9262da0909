//! The faces of a cube map.

use super::layout::Place;

/// For each face, the axis and the sign of its `s`, its `t` and its outward direction.
const FACES: [[(usize, i8); 3]; 6] = [
    [(2, -1), (1, -1), (0, 1)],
    [(2, 1), (1, -1), (0, -1)],
    [(0, 1), (2, 1), (1, 1)],
    [(0, 1), (2, -1), (1, -1)],
    [(0, 1), (1, -1), (2, 1)],
    [(0, -1), (1, -1), (2, -1)],
];

/// In a tie z wins over y, and y over x.
fn face_of(direction: [f32; 3]) -> usize {
    let axis =
        (1..3).fold(0, |most, axis| if direction[axis].abs() >= direction[most].abs() { axis } else { most });
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn seen_from(face: usize, vector: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * f32::from(sign))
}

/// The face that a direction points at, and the normalised coordinates on it.
pub(super) fn project(direction: [f32; 3]) -> (i64, [f32; 3]) {
    let face = face_of(direction);
    let [s, t, out] = seen_from(face, direction);
    (face as i64, [0.5 * s / out + 0.5, 0.5 * t / out + 0.5, 0.0])
}

/// How far the coordinates on the face move when the direction moves by `step`.
pub(super) fn project_step(direction: [f32; 3], step: [f32; 3]) -> [f32; 3] {
    let face = face_of(direction);
    let (at, step) = (seen_from(face, direction), seen_from(face, step));
    let moved = |axis: usize| 0.5 * (at[2] * step[axis] - at[axis] * step[2]) / (at[2] * at[2]);
    [moved(0), moved(1), 0.0]
}

/// The texel itself, or if it lies past an edge, its stand-in on the next face. None past a corner.
pub(super) fn across_edge(place: Place, extent: i64) -> Option<Place> {
    let outside = [0, 1].map(|axis| !(0..extent).contains(&place.at[axis]));
    let crossed = match outside {
        [false, false] => return Some(place),
        [true, true] => return None,
        [_, second] => usize::from(second),
    };
    // In half texels from the cube's centre, a step over an edge is a step inwards from this face.
    let centred = |axis: usize| (2 * place.at[axis] + 1 - extent).clamp(-extent, extent);
    let from = FACES[(place.layer % 6) as usize];
    let mut centre = [0; 3];
    for ((axis, sign), distance) in from.into_iter().zip([centred(0), centred(1), extent - 1]) {
        centre[axis] = distance * i64::from(sign);
    }
    let axis = from[crossed].0;
    let face = 2 * axis + usize::from(centre[axis] < 0);
    let [x, y, _] = FACES[face].map(|(axis, sign)| (centre[axis] * i64::from(sign) + extent - 1) / 2);
    Some(Place { at: [x, y, 0], layer: place.layer / 6 * 6 + face as i64, ..place })
}
