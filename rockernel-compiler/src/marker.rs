//! Finds markers and routines in a module, by the [tables](rockernel_device::abi::symbols) that the device library
//! shares with the compiler.

use rockernel_device::abi::symbols::PREFIX;
pub(crate) use rockernel_device::abi::symbols::{Behaviour, Marker, Routine};

use crate::error::{Error, Result};
use crate::llvm::{Module, Value};

impl<'ctx> Module<'ctx> {
    /// The function of a marker, if the module has it.
    pub(crate) fn marker(&self, marker: Marker) -> Option<Value<'ctx>> {
        self.function(marker.symbol())
    }

    /// The calls of a marker.
    pub(crate) fn marker_calls(&self, marker: Marker) -> Vec<Value<'ctx>> {
        self.marker(marker).map(Value::calls).unwrap_or_default()
    }

    /// The calls of a marker in one function, in that function's order.
    pub(crate) fn marker_calls_in(
        &self,
        function: Value<'ctx>,
        marker: Marker,
    ) -> Vec<Value<'ctx>> {
        let Some(marker) = self.marker(marker) else {
            return Vec::new();
        };
        let mut calls = function.instructions();
        calls.retain(|call| call.callee() == Some(marker));
        calls
    }

    /// The function of a routine, if the module has it.
    pub(crate) fn routine(&self, routine: Routine) -> Option<Value<'ctx>> {
        self.function(routine.symbol())
    }

    /// A function that an earlier pass has made or kept.
    pub(crate) fn expect_function(&self, symbol: &str) -> Result<Value<'ctx>> {
        self.function(symbol)
            .ok_or_else(|| Error::internal("looking for a function")(symbol))
    }
}

impl Value<'_> {
    /// The marker that this function is.
    pub(crate) fn as_marker(self) -> Option<Marker> {
        Marker::named(&self.own_symbol()?)
    }

    /// The routine that this function is.
    pub(crate) fn as_routine(self) -> Option<Routine> {
        Routine::named(&self.own_symbol()?)
    }

    /// The marker that this instruction calls.
    pub(crate) fn called_marker(self) -> Option<Marker> {
        self.callee()?.as_marker()
    }

    /// The name of a function whose symbol is one of rockernel's own.
    pub(crate) fn own_symbol(self) -> Option<String> {
        let name = self.is_function().then(|| self.name())?;
        name.starts_with(PREFIX).then_some(name)
    }
}
