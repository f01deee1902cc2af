//! Transposing.

use super::Portable;
use crate::kernel::contract::turn::{TurnKernel, check_turn};
use crate::kernel::{Matrix, MatrixMut};

impl<T: Copy> TurnKernel<T> for Portable {
    fn turn(self, mut to: MatrixMut<'_, T>, from: Matrix<'_, T>) {
        check_turn(&to, &from, 1);
        for column in 0..from.columns() {
            for (row, to) in to.row(column).iter_mut().enumerate() {
                *to = from.row(row)[column];
            }
        }
    }
}
