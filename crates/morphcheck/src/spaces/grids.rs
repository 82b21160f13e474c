//! Rectangles of cells, ordered by their longer side.

use std::fmt;
use std::ops::{Index, IndexMut, RangeInclusive};

use super::layers::Layers;
use super::vecs::{build_row, cuts, item_reductions, row};
use super::{Choices, Dice, Reader, Space, power, span};
use crate::shrink::{Edits, Stage, edits, within};

/// A rectangle of cells, indexed by `(row, column)`. A failure shows it as a table.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Grid<T> {
    width: usize,
    height: usize,
    cells: Vec<T>,
}

impl<T> Grid<T> {
    /// The grid that has `cell(row, column)` at each place.
    pub fn from_fn(width: usize, height: usize, mut cell: impl FnMut(usize, usize) -> T) -> Self {
        Self { width, height, cells: (0..width * height).map(|at| cell(at / width, at % width)).collect() }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The cells, row by row.
    pub fn cells(&self) -> &[T] {
        &self.cells
    }

    #[track_caller]
    fn offset(&self, (row, column): (usize, usize)) -> usize {
        let Self { width, height, .. } = *self;
        assert!(row < height && column < width, "({row}, {column}) is outside a grid of shape ({height}, {width})");
        row * width + column
    }

    fn holding<U>(&self, cells: Vec<U>) -> Grid<U> {
        Grid { width: self.width, height: self.height, cells }
    }
}

impl<T> Index<(usize, usize)> for Grid<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, place: (usize, usize)) -> &T {
        &self.cells[self.offset(place)]
    }
}

impl<T> IndexMut<(usize, usize)> for Grid<T> {
    #[track_caller]
    fn index_mut(&mut self, place: (usize, usize)) -> &mut T {
        let offset = self.offset(place);
        &mut self.cells[offset]
    }
}

impl<T: fmt::Debug> fmt::Debug for Grid<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // The flag that means nothing elsewhere asks for the form that `check::shown` reads.
        if out.sign_minus() {
            let Self { width, height, cells } = self;
            return out
                .debug_struct("Grid")
                .field("width", width)
                .field("height", height)
                .field("cells", cells)
                .finish();
        }
        let cells: Vec<_> = self.cells.iter().map(|cell| format!("{cell:?}")).collect();
        let widest = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        for row in cells.chunks(self.width.max(1)) {
            writeln!(out, "{}", row.iter().map(|cell| format!("{cell:>widest$}")).collect::<Vec<_>>().join(" "))?;
        }
        write!(out, "({}, {})", self.height, self.width)
    }
}

#[derive(Clone)]
pub struct Grids<S> {
    cell: S,
    widths: RangeInclusive<usize>,
    heights: RangeInclusive<usize>,
    /// The width and height of each layer.
    shapes: Vec<(usize, usize)>,
    layers: Layers,
}

impl<S: Space> Grids<S> {
    pub fn new(cell: S, widths: RangeInclusive<usize>, heights: RangeInclusive<usize>) -> Self {
        let with_longer_side = |side| {
            let wide = heights.clone().take_while(move |&height| height < side).map(move |height| (side, height));
            let tall = widths.clone().take_while(move |&width| width <= side).map(move |width| (width, side));
            let (wide, tall) = (widths.contains(&side).then_some(wide), heights.contains(&side).then_some(tall));
            wide.into_iter().flatten().chain(tall.into_iter().flatten())
        };
        let mut shapes = Vec::new();
        let layers = Layers::new((0..=*widths.end().max(heights.end())).flat_map(with_longer_side).map(|shape| {
            shapes.push(shape);
            power(cell.total(), shape.0.saturating_mul(shape.1))
        }));
        Self { cell, widths, heights, shapes, layers }
    }
}

impl<S: Space> Space for Grids<S> {
    type Case = Grid<S::Case>;
    type Point = Grid<S::Point>;

    fn total(&self) -> u128 {
        self.layers.total()
    }

    fn point(&self, index: u64) -> Self::Point {
        let (layer, index) = self.layers.locate(index);
        let (width, height) = self.shapes[layer];
        Grid { width, height, cells: row(&self.cell, width * height, index) }
    }

    fn draw(&self, dice: &mut Dice) -> Self::Point {
        if self.cell.total() == 0 {
            return self.point(dice.up_to(self.total() as u64 - 1));
        }
        Grid::from_fn(dice.size(&self.widths), dice.size(&self.heights), |_, _| self.cell.draw(dice))
    }

    fn build(&self, grid: &Self::Point) -> Option<Self::Case> {
        Some(grid.holding(build_row(&self.cell, &grid.cells)?))
    }

    fn reductions<'a>(&'a self, grid: &'a Self::Point, stage: Stage) -> Edits<'a, Self::Point> {
        let rows = cuts(grid.height, *self.heights.start(), stage).map(|rows| (rows, 0..0));
        let columns = cuts(grid.width, *self.widths.start(), stage).map(|columns| (0..0, columns));
        let crops = edits(rows.chain(columns), |(rows, columns)| {
            let past = |at, cut: &std::ops::Range<usize>| if at < cut.start { at } else { at + cut.len() };
            let (width, height) = (grid.width - columns.len(), grid.height - rows.len());
            Some(Grid::from_fn(width, height, |row, column| grid[(past(row, &rows), past(column, &columns))].clone()))
        });
        Box::new(crops.chain(within(item_reductions(&self.cell, &grid.cells, stage), |it| Some(grid.holding(it)))))
    }

    fn fit(&self, grid: &Self::Point) -> Self::Point {
        if self.cell.total() == 0 {
            return self.point(0);
        }
        let side = |side: usize, sides: &RangeInclusive<usize>| side.clamp(*sides.start(), *sides.end());
        Grid::from_fn(side(grid.width, &self.widths), side(grid.height, &self.heights), |row, column| {
            if row < grid.height && column < grid.width {
                self.cell.fit(&grid[(row, column)])
            } else {
                self.cell.point(0)
            }
        })
    }

    fn save(&self, grid: &Self::Point, choices: &mut Choices) {
        choices.push_index(grid.width);
        choices.push_index(grid.height);
        grid.cells.iter().for_each(|cell| self.cell.save(cell, choices));
    }

    fn load(&self, reader: &mut Reader) -> Option<Self::Point> {
        let (width, height) = (reader.size(&self.widths)?, reader.size(&self.heights)?);
        let cells = (0..width.checked_mul(height)?).map(|_| self.cell.load(reader)).collect::<Option<_>>()?;
        Some(Grid { width, height, cells })
    }

    fn describe(&self) -> String {
        format!("grids, width {}, height {}, of {}", span(&self.widths), span(&self.heights), self.cell.describe())
    }

    fn completed(&self, count: u128) -> Option<usize> {
        let side = |&(width, height): &(usize, usize)| width.max(height);
        let (done, rest) = self.shapes.split_at(self.layers.within(count));
        done.iter().rev().map(side).find(|&size| Some(size) != rest.first().map(side))
    }
}
