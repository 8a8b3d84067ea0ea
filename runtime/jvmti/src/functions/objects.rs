//! Objects and their tags.

use natives::jni::JObject;
use vm::{ObjRef, vm};

use super::entry::Call;
use crate::c::{Error, List, Out, Result, array, local};

pub fn size(_: Call, object: ObjRef, out: Out<i64>) -> Result<()> {
    out.set(vm().heap.size_of(object) as i64)
}

pub fn hash_code(Call { thread, .. }: Call, object: ObjRef, out: Out<i32>) -> Result<()> {
    out.set(thread.identity_hash(object))
}

pub fn tag(Call { env, .. }: Call, object: ObjRef, out: Out<i64>) -> Result<()> {
    out.set(env.tags.lock().get(object))
}

pub fn set_tag(Call { env, thread }: Call, object: ObjRef, tag: i64) -> Result<()> {
    env.tags.lock().set(thread, object, tag);
    Ok(())
}

pub fn with_tags(
    Call { env, thread }: Call,
    tag_count: i32,
    wanted: List<i64>,
    count: Out<i32>,
    objects: Option<Out<*mut JObject>>,
    tags: Option<Out<*mut i64>>,
) -> Result<()> {
    let wanted: rustc_hash::FxHashSet<_> = wanted.read(tag_count)?.into_iter().collect();
    if wanted.contains(&0) {
        return Err(Error::IllegalArgument);
    }
    let all = env.tags.lock();
    let found =
        all.iter().filter(|it| wanted.contains(&it.1)).filter_map(|it| Some((it.0.get(&thread.mutator)?, it.1)));
    let (found, their_tags): (Vec<_>, Vec<_>) = found.unzip();
    count.set(found.len() as i32)?;
    objects.map_or(Ok(()), |out| out.set(array(found.into_iter().map(|object| local(thread, object)).collect())))?;
    tags.map_or(Ok(()), |out| out.set(array(their_tags)))
}

/// Unlike `System.gc`, no option turns it off.
pub fn collect(Call { thread, .. }: Call) -> Result<()> {
    let settings = vm().heap.settings();
    let is_plain = !settings.disable_explicit_gc && !settings.explicit_gc_invokes_concurrent;
    let cause = if is_plain { heap::Cause::SystemGc } else { heap::Cause::HeapFull };
    thread.pinning(|_| vm().heap.collect(&thread.mutator, cause));
    Ok(())
}
