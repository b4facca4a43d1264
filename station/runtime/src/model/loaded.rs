use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

/// Models that bots share, by name. One is unloaded when the last bot lets go of it.
pub(super) struct Loaded<T>(Mutex<HashMap<String, Weak<T>>>);

impl<T> Loaded<T> {
    pub fn get_or_load(&self, name: &str, load: impl FnOnce() -> T) -> Arc<T> {
        let mut loaded = self.0.lock();
        loaded.retain(|_, model| model.strong_count() > 0);
        loaded.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let model = Arc::new(load());
            loaded.insert(name.into(), Arc::downgrade(&model));
            model
        })
    }
}

impl<T> Default for Loaded<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
