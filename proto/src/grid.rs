//! A uniform grid for finding the points near a place.

/// Points sorted into square cells, rebuilt whenever they move. Query order depends only on the
/// points and their order, so simulation code may use it.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    origin: [f32; 2],
    cells_per_unit: f32,
    side: usize,
    /// Where each cell's run begins in `sorted`, row by row, and one more for the end.
    starts: Vec<u32>,
    sorted: Vec<([f32; 2], u32)>,
    unsorted: Vec<([f32; 2], u32)>,
}

impl Grid {
    /// Replaces the contents. Each point carries a number of the caller's choice.
    pub fn rebuild(&mut self, points: impl IntoIterator<Item = ([f32; 2], u32)>) {
        self.unsorted.clear();
        self.unsorted.extend(points);
        let (mut low, mut high) = ([f32::MAX; 2], [f32::MIN; 2]);
        for (point, _) in &self.unsorted {
            low = [low[0].min(point[0]), low[1].min(point[1])];
            high = [high[0].max(point[0]), high[1].max(point[1])];
        }
        self.side = self.unsorted.len().isqrt().max(1);
        self.origin = low;
        self.cells_per_unit = self.side as f32 / (high[0] - low[0]).max(high[1] - low[1]).max(1e-3);

        self.starts.clear();
        self.starts.resize(self.side * self.side + 1, 0);
        for index in 0..self.unsorted.len() {
            let cell = self.cell(self.unsorted[index].0);
            self.starts[cell] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.sorted.clone_from(&self.unsorted);
        for index in (0..self.unsorted.len()).rev() {
            let cell = self.cell(self.unsorted[index].0);
            self.starts[cell] -= 1;
            self.sorted[self.starts[cell] as usize] = self.unsorted[index];
        }
    }

    fn line(&self, axis: usize, coordinate: f32) -> usize {
        (((coordinate - self.origin[axis]) * self.cells_per_unit) as u32 as usize).min(self.side - 1)
    }

    fn cell(&self, [x, y]: [f32; 2]) -> usize {
        self.line(1, y) * self.side + self.line(0, x)
    }

    /// Calls `visit` with the number and squared distance of each point within `radius` of `centre`.
    #[inline]
    pub fn within(&self, [x, y]: [f32; 2], radius: f32, mut visit: impl FnMut(u32, f32)) {
        if self.sorted.is_empty() {
            return;
        }
        let left = self.line(0, x - radius);
        let right = self.line(0, x + radius).max(left);
        for row in self.line(1, y - radius)..=self.line(1, y + radius) {
            let run = self.starts[row * self.side + left]..self.starts[row * self.side + right + 1];
            for &(point, number) in &self.sorted[run.start as usize..run.end as usize] {
                let squared = (point[0] - x) * (point[0] - x) + (point[1] - y) * (point[1] - y);
                if squared <= radius * radius {
                    visit(number, squared);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_finds_what_a_full_scan_finds() {
        let points: Vec<_> =
            (0..500).map(|n| ([(n * 37 % 211) as f32, (n * 91 % 97) as f32 - 50.0], n)).collect();
        let mut grid = Grid::default();
        grid.rebuild(points.iter().copied());
        for (centre, radius) in
            [([0.0, 0.0], 30.0), ([100.0, 40.0], 12.5), ([-20.0, 90.0], 80.0), ([5.0, 5.0], 1e6)]
        {
            let mut found = Vec::new();
            grid.within(centre, radius, |number, _| found.push(number));
            found.sort_unstable();
            let near =
                |p: [f32; 2]| (p[0] - centre[0]).powi(2) + (p[1] - centre[1]).powi(2) <= radius * radius;
            let expected: Vec<_> = points.iter().filter(|(p, _)| near(*p)).map(|(_, n)| *n).collect();
            assert!(!expected.is_empty());
            assert_eq!(found, expected);
        }
    }
}
