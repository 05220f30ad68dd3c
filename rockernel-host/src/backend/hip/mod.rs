//! AMD GPUs, through HIP.

mod api;
mod device;
mod handlers;

use std::sync::OnceLock;

use self::api::Api;
use super::driver::api::{NO_DEVICE, call};
use super::{Backend, Probe};
use crate::{Error, Result};

static API: OnceLock<Api> = OnceLock::new();

/// Loads the library and counts its GPUs.
pub(crate) fn probe() -> Result<Probe> {
    let symbols = match api::open() {
        Ok(symbols) => symbols,
        Err(missing) => return Ok(Probe::Absent(missing)),
    };
    let api = Api::load(symbols)?;
    let (api, mut count) = (API.get_or_init(|| api), 0);
    // SAFETY: the first call takes no pointer, and the second writes one integer.
    let counted = unsafe {
        call!(api, api.own.hipInit, 0)
            .and_then(|()| call!(api, api.own.hipGetDeviceCount, &mut count))
    };
    match counted {
        Ok(()) if count > 0 => Ok(Probe::Found(count as u32)),
        Ok(())
        | Err(Error::Driver {
            code: NO_DEVICE | api::INVALID_DEVICE,
            ..
        }) => Ok(Probe::Absent(Error::NoDevice {
            name: "hip:0".into(),
            reason: "HIP sees no GPU; check that the amdgpu driver is loaded, that this user \
                         may use /dev/kfd, and that HIP_VISIBLE_DEVICES hides nothing"
                .into(),
        })),
        Err(error) => Err(error),
    }
}

/// Opens one of the GPUs that [`probe`] counted.
pub(crate) fn open(ordinal: u32) -> Result<Box<dyn Backend>> {
    let api = API.get().expect("the probe has loaded the library");
    Ok(Box::new(device::open(api, ordinal)?))
}
