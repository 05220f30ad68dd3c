use rockernel::{AsViewMut, Bits, View, ViewMut};

#[derive(Bits, Clone, Copy)]
#[repr(C)]
struct Mine(u32);

impl AsViewMut<Mine> for View<'_, Mine> {
    fn as_view_mut(&mut self) -> ViewMut<'_, Mine> {
        unimplemented!()
    }
}

fn main() {}
