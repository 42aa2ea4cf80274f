//! GL's object names, and the tables that map them to objects (OpenGL 4.6, section 2.6.1).
//!
//! [`Names`] belongs to one context and its thread. [`SharedNames`] is one context's view of a share group's table. The
//! table is behind a lock, and each view has a cache in which a known name is found without taking it.

use std::{
    ops::Deref,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use rustc_hash::FxHashMap;

use crate::{
    Result,
    edge::{In, Out},
    error::require,
    lock::{Mutex, rank},
};

/// Names below this index an array. Higher ones were chosen by the application, and are too sparse for that.
pub const DENSE_NAMES: usize = 1 << 20;

#[derive(Default)]
enum Slot<T> {
    #[default]
    Free,
    /// Generated, but not yet an object.
    Reserved,
    Live(T),
}

/// A table of names. Name 0 is never generated, but can hold a default object.
pub struct Names<T> {
    dense: Vec<Slot<T>>,
    sparse: FxHashMap<u32, Slot<T>>,
    freed: Vec<u32>,
    last_generated: u32,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default(), freed: Vec::new(), last_generated: 0 }
    }
}

impl<T> Names<T> {
    pub fn with_default(object: T) -> Self {
        Self { dense: vec![Slot::Live(object)], ..Self::default() }
    }

    #[inline(always)]
    fn slot(&self, name: u32) -> &Slot<T> {
        match self.dense.get(name as usize) {
            Some(slot) => slot,
            None => self.sparse_slot(name),
        }
    }

    /// Few programs choose large names of their own, so hashing is kept out of the callers.
    #[cold]
    fn sparse_slot(&self, name: u32) -> &Slot<T> {
        self.sparse.get(&name).unwrap_or(&Slot::Free)
    }

    fn slot_or_insert(&mut self, name: u32) -> &mut Slot<T> {
        let index = name as usize;
        if index >= DENSE_NAMES {
            return self.sparse.entry(name).or_default();
        }
        if index >= self.dense.len() {
            self.dense.resize_with(index + 1, Slot::default);
        }
        &mut self.dense[index]
    }

    pub fn reserve(&mut self) -> u32 {
        loop {
            let name = self.freed.pop().unwrap_or_else(|| {
                self.last_generated += 1;
                self.last_generated
            });
            if let slot @ Slot::Free = self.slot_or_insert(name) {
                *slot = Slot::Reserved;
                return name;
            }
        }
    }

    /// Reserves `count` names, as `glGen*` does.
    pub fn generate(&mut self, count: u32, names: Out<u32>) {
        names.fill((0..count).map(|_| self.reserve()));
    }

    pub fn add(&mut self, make: impl FnOnce(u32) -> T) -> u32 {
        let name = self.reserve();
        *self.slot_or_insert(name) = Slot::Live(make(name));
        name
    }

    #[inline(always)]
    pub fn get(&self, name: u32) -> Option<&T> {
        if let Slot::Live(object) = self.slot(name) { Some(object) } else { None }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, name: u32) -> Option<&mut T> {
        #[cold]
        fn find<T>(sparse: &mut FxHashMap<u32, T>, name: u32) -> Option<&mut T> {
            sparse.get_mut(&name)
        }
        match self.dense.get_mut(name as usize).or_else(|| find(&mut self.sparse, name)) {
            Some(Slot::Live(object)) => Some(object),
            _ => None,
        }
    }

    /// The names that have objects.
    pub fn names(&self) -> Vec<u32> {
        (0..self.dense.len() as u32).chain(self.sparse.keys().copied()).filter(|&name| self.is_object(name)).collect()
    }

    /// The answer of `glIs*`.
    pub fn is_object(&self, name: u32) -> bool {
        name != 0 && self.get(name).is_some()
    }

    /// Finds the object, or creates it if the name was generated. With `invent`, any name creates one.
    #[inline]
    pub fn get_or_make(&mut self, name: u32, invent: bool, make: impl FnOnce() -> T) -> Result<&mut T> {
        if self.get(name).is_none() {
            require(
                invent || matches!(self.slot(name), Slot::Reserved),
                error!(InvalidOperation, "the name {} was never generated, or has been deleted", name),
            )?;
            *self.slot_or_insert(name) = Slot::Live(make());
        }
        self.get_mut(name).ok_or(error!(InvalidOperation, "no object has the name {}", name))
    }

    /// Frees the name, unless it is 0.
    pub fn remove(&mut self, name: u32) -> Option<T> {
        if name == 0 || matches!(self.slot(name), Slot::Free) {
            return None;
        }
        if name <= self.last_generated {
            self.freed.push(name);
        }
        match self.sparse.remove(&name).unwrap_or_else(|| std::mem::take(&mut self.dense[name as usize])) {
            Slot::Live(object) => Some(object),
            _ => None,
        }
    }
}

/// A shared object. It outlives its name for as long as something is bound or attached to it.
///
/// Binding reads the name, and drawing reads the start of the object. A frame uses thousands of objects, so an
/// object is seldom in the CPU's cache. The alignment keeps both reads in one cache line, and so to one miss.
#[repr(C, align(64))]
pub struct Named<T> {
    pub name: u32,
    deleted: AtomicBool,
    object: T,
    pub label: Mutex<Box<[u8]>, rank::Label>,
}

pub type Shared<T> = Arc<Named<T>>;

impl<T> Named<T> {
    pub fn new(name: u32, object: T) -> Shared<T> {
        Arc::new(Self { name, deleted: AtomicBool::new(false), object, label: Mutex::default() })
    }

    /// Whether `name` still means this object.
    #[inline]
    pub fn answers_to(&self, name: u32) -> bool {
        self.name == name && !self.deleted.load(Ordering::Relaxed)
    }
}

impl<T> Deref for Named<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.object
    }
}

pub fn name_of<T>(binding: &Option<Shared<T>>) -> u32 {
    binding.as_ref().map_or(0, |object| object.name)
}

/// Whether binding `name` here would change nothing.
#[inline]
pub fn is_bound<T>(binding: &Option<Shared<T>>, name: u32) -> bool {
    binding.as_ref().map_or(name == 0, |object| object.answers_to(name))
}

/// Empties a binding that holds `object`.
pub fn unbind<T>(binding: &mut Option<Shared<T>>, object: &Shared<T>) {
    binding.take_if(|bound| Arc::ptr_eq(bound, object));
}

/// Runs a multi-bind command: calls `bind` with each of `count` binding points from `first` on, and its name. A null
/// `names` unbinds them all. One that fails does not stop the rest (ARB_multi_bind), and the first error is returned.
pub fn bind_each(
    first: u32,
    count: u32,
    points: usize,
    names: In<u32>,
    mut bind: impl FnMut(u32, u32) -> Result,
) -> Result {
    require(
        first as usize + count as usize <= points,
        error!(InvalidOperation, "there are {} binding points", points),
    )?;
    let names = names.slice(if names.is_null() { 0 } else { count as usize })?;
    let name = |index: u32| names.get(index as usize).copied().unwrap_or(0);
    (0..count).map(|index| bind(first + index, name(index))).fold(Ok(()), Result::and)
}

/// The most spare references to one object: enough for a buffer's binding point and the arrays of one vertex format.
const SPARES: usize = 5;

/// What one context remembers of a name. It fills one cache line.
#[repr(align(64))]
struct CacheEntry<T> {
    /// This is weak so that an idle context does not keep a deleted object's memory.
    object: Weak<Named<T>>,
    /// References that bindings have released. The next binding takes one, and so avoids an atomic increment.
    spares: Spares<T>,
    /// Whether the name is in [`SharedNames::with_spares`].
    is_listed: bool,
}

/// A stack of fixed capacity.
struct Spares<T> {
    count: usize,
    all: [Option<Shared<T>>; SPARES],
}

impl<T> Spares<T> {
    const NONE: Self = Self { count: 0, all: [const { None }; SPARES] };

    #[inline(always)]
    fn pop(&mut self) -> Option<Shared<T>> {
        let spare = self.all.get_mut(self.count.wrapping_sub(1))?.take();
        self.count -= 1;
        spare
    }

    /// Drops the reference if there is no room for it.
    #[inline(always)]
    fn push(&mut self, spare: Shared<T>) {
        if let Some(room @ None) = self.all.get_mut(self.count) {
            *room = Some(spare);
            self.count += 1;
        }
    }
}

pub struct SharedNames<T> {
    table: Arc<Mutex<Names<Shared<T>>, rank::Names>>,
    cache: Vec<CacheEntry<T>>,
    /// The names that may have spare references, so that dropping those does not visit every name.
    with_spares: Vec<u32>,
}

impl<T> Default for SharedNames<T> {
    fn default() -> Self {
        Self { table: Arc::default(), cache: Vec::new(), with_spares: Vec::new() }
    }
}

impl<T> Clone for SharedNames<T> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), cache: Vec::new(), with_spares: Vec::new() }
    }
}

impl<T> SharedNames<T> {
    pub fn generate(&self, count: u32, names: Out<u32>) {
        self.table.lock().generate(count, names);
    }

    pub fn add(&self, object: T) -> u32 {
        self.table.lock().add(|name| Named::new(name, object))
    }

    /// Another reference to `object`, which is a spare one if there is any.
    #[inline(always)]
    pub fn another(&mut self, object: &Shared<T>) -> Shared<T> {
        let spare = self.cache.get_mut(object.name as usize).and_then(|entry| entry.spares.pop());
        spare.filter(|spare| Arc::ptr_eq(spare, object)).unwrap_or_else(|| object.clone())
    }

    /// Keeps a reference for later. If another context deletes the object, the caller must drop the spares.
    #[inline(always)]
    pub fn keep_spare(&mut self, object: Shared<T>) {
        if let Some(entry) = self.cache.get_mut(object.name as usize)
            && object.name != 0
            && object.answers_to(object.name)
        {
            if !entry.is_listed {
                Self::list(entry, object.name, &mut self.with_spares);
            }
            entry.spares.push(object);
        }
    }

    #[cold]
    fn list(entry: &mut CacheEntry<T>, name: u32, with_spares: &mut Vec<u32>) {
        entry.is_listed = true;
        with_spares.push(name);
    }

    pub fn drop_spares_of(&mut self, name: u32) {
        self.cache.get_mut(name as usize).into_iter().for_each(|entry| entry.spares = Spares::NONE);
    }

    pub fn drop_spares(&mut self) {
        for name in self.with_spares.drain(..) {
            let entry = &mut self.cache[name as usize];
            (entry.spares, entry.is_listed) = (Spares::NONE, false);
        }
    }

    #[inline(always)]
    pub fn get(&mut self, name: u32) -> Option<Shared<T>> {
        let cached =
            self.cache.get_mut(name as usize).and_then(|entry| entry.spares.pop().or_else(|| entry.object.upgrade()));
        cached.filter(|object| object.answers_to(name)).or_else(|| self.look_up(name))
    }

    #[cold]
    fn look_up(&mut self, name: u32) -> Option<Shared<T>> {
        let object = self.table.lock().get(name)?.clone();
        Some(self.remember(object))
    }

    fn remember(&mut self, object: Shared<T>) -> Shared<T> {
        let index = object.name as usize;
        if index < DENSE_NAMES {
            self.cache.resize_with(self.cache.len().max(index + 1), || CacheEntry {
                object: Weak::new(),
                spares: Spares::NONE,
                is_listed: false,
            });
            self.cache[index].object = Arc::downgrade(&object);
        }
        object
    }

    /// Whether `name` was generated, but is not an object yet.
    pub fn is_reserved(&self, name: u32) -> bool {
        matches!(self.table.lock().slot(name), Slot::Reserved)
    }

    /// Finds an object for a direct state access command, to which a name with no object is an error.
    #[inline]
    pub fn existing(&mut self, name: u32) -> Result<Shared<T>> {
        self.get(name).ok_or(error!(InvalidOperation, "no object of this kind has the name {}", name))
    }

    /// The object that binding `name` binds, which its first binding creates. See [`Names::get_or_make`].
    #[inline(always)]
    pub fn for_binding(&mut self, name: u32, invent: bool, make: impl FnOnce() -> T) -> Result<Option<Shared<T>>> {
        if name == 0 {
            return Ok(None);
        }
        match self.get(name) {
            Some(object) => Ok(Some(object)),
            None => self.bind_first(name, invent, make).map(Some),
        }
    }

    #[cold]
    fn bind_first(&mut self, name: u32, invent: bool, make: impl FnOnce() -> T) -> Result<Shared<T>> {
        let object = self.table.lock().get_or_make(name, invent, || Named::new(name, make()))?.clone();
        Ok(self.remember(object))
    }

    pub fn remove(&mut self, name: u32) -> Option<Shared<T>> {
        self.drop_spares_of(name);
        let mut table = self.table.lock();
        table.remove(name).inspect(|object| object.deleted.store(true, Ordering::Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_names_avoid_invented_ones() {
        let mut names = Names::default();
        assert_eq!(
            names.get_or_make(1, false, || 'a').map_err(crate::Error::code),
            Err(crate::ErrorCode::InvalidOperation)
        );
        for name in [1, u32::MAX] {
            names.get_or_make(name, true, || 'a').unwrap();
        }
        assert_eq!(names.reserve(), 2);
        assert!(!names.is_object(2));
        assert_eq!(names.remove(u32::MAX), Some('a'));
        assert_eq!(names.remove(1), Some('a'));
        assert_eq!((names.reserve(), names.reserve()), (1, 3));
    }

    #[test]
    fn an_object_that_was_bound_only_once_keeps_spares() {
        let mut names = SharedNames::default();
        let bound = names.for_binding(3, true, || "streamed").unwrap().unwrap();
        let count = Arc::strong_count(&bound);
        names.keep_spare(bound.clone());
        assert_eq!(Arc::strong_count(&bound), count + 1);
    }

    #[test]
    fn a_cached_name_follows_deletion_and_reuse_in_another_context() {
        let mut here = SharedNames::default();
        let mut there = here.clone();
        let name = there.add("old");
        let bound = here.get(name).unwrap();
        there.remove(name);
        assert!(here.get(name).is_none());
        assert_eq!(there.add("new"), name);
        assert_eq!((**bound, **here.get(name).unwrap()), ("old", "new"));
    }
}
