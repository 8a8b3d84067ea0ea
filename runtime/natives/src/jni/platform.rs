//! Text in the platform's encoding, which the JDK's own C code decodes.

use std::ffi::{CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use vm::{ObjRef, ReferenceArray, Result, Thread, Thrown, classes, error, string};

use super::{Env, JObject};
use crate::state::jdk;

pub fn platform_strings<'a>(thread: &Thread, texts: impl Iterator<Item = &'a OsStr>) -> Result<ReferenceArray> {
    let texts: Vec<_> = texts.collect();
    ReferenceArray::collect(thread, classes::STRING.loaded(), texts, |text| platform_string(thread, text).map(Some))
}

/// Decodes an argument or a path as the locale says.
pub fn platform_string(thread: &Thread, text: &OsStr) -> Result<ObjRef> {
    let Some(text) = CString::new(text.as_bytes()).ok().filter(|_| !text.is_ascii()) else {
        return string::from_mutf8(thread, text.as_bytes());
    };
    // SAFETY: that is the function's type in every supported JDK.
    let decode: extern "C" fn(&Env, *const c_char) -> JObject =
        unsafe { jdk().java_library.function(c"JNU_NewStringPlatform") }
            .map_err(|missing| thread.throw(error::UNSATISFIED_LINK, missing))?;
    let env = Env::of(thread);
    env.with_local_frame(|| thread.blocking(|| decode(env, text.as_ptr())).get(thread).ok_or(Thrown))
}
