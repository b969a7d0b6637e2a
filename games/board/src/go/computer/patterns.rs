//! Whether an empty point is urgent in a contact fight, judged by the eight cells around it.
//!
//! Each rule holds for both colours, since a good point for one side is worth denying it.

use std::sync::LazyLock;

use super::goban::{EDGE, EMPTY, Goban, around};

/// By the cells around a point, at two bits each.
static URGENT: LazyLock<Vec<bool>> = LazyLock::new(|| (0..=u16::MAX).map(is_urgent).collect());

/// The places in [`around`] that walk once about the point, from a side.
const CLOCKWISE: [usize; 8] = [1, 2, 4, 7, 6, 5, 3, 0];

/// The cells around a point, for one who stands on it and faces a stone.
struct Outlook {
    ahead: u8,
    ahead_right: u8,
    right: u8,
    behind: u8,
    left: u8,
    ahead_left: u8,
}

impl Outlook {
    fn is_urgent(&self) -> bool {
        let Self { ahead: faced, ahead_right, right, behind, left, ahead_left } = *self;
        let rival = faced ^ 1;
        let touched = ahead_right == rival;
        if behind == EDGE {
            // On the first line, any contact decides who gets underneath.
            return right == rival || touched && left != faced;
        }
        let bends_around = touched && [right, left] == [EMPTY; 2] && ahead_left != faced && behind != faced;
        let is_guarded = [left, behind] == [faced, EMPTY] || [left, behind] == [EMPTY, faced];
        let cuts = touched && right == faced && !is_guarded;
        let pushes_through = [right, left] == [rival; 2] && behind != rival;
        let meets_head_on = right == rival && ahead_right == EMPTY && [left, behind] == [EMPTY; 2];
        bends_around || cuts || pushes_through || meets_head_on
    }
}

fn is_urgent(code: u16) -> bool {
    let ring = CLOCKWISE.map(|place| (code >> (14 - 2 * place) & 3) as u8);
    // Four ways to face, each also in a mirror.
    let mut outlooks =
        [0, 2, 4, 6].into_iter().flat_map(|start| [(start, 1), (start, 7)]).map(|(start, way)| {
            let [ahead, ahead_right, right, behind, left, ahead_left] =
                [0, 1, 2, 4, 6, 7].map(|step| ring[(start + way * step) % 8]);
            Outlook { ahead, ahead_right, right, behind, left, ahead_left }
        });
    outlooks.any(|outlook| outlook.ahead < EMPTY && outlook.is_urgent())
}

pub fn is_good_shape(goban: &Goban, cell: usize) -> bool {
    let mut code = 0;
    for next in around(cell) {
        code = code << 2 | goban.cells[next] as usize;
    }
    URGENT[code]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contact_makes_a_point_urgent_unless_it_is_guarded() {
        let urgent = |rows: &str| {
            let cells = rows.chars().filter_map(|sign| "bw.#".find(sign));
            is_urgent(cells.fold(0, |code, cell| code << 2 | cell as u16))
        };
        for rows in [".wb .*. ...", "... b*. wb.", ".b. w*w ...", "#.. #*b #w."] {
            assert!(urgent(rows), "{rows}");
        }
        for rows in ["... .*. ...", ".b. .*. ...", "wwb .*. ...", ".b. w*w .w.", "... b*b wb."] {
            assert!(!urgent(rows), "{rows}");
        }
    }
}
