//! Declaring a system library that is loaded at run time, so that libtuff.so links none of them.

/// Declares a struct of function pointers, whose `get` loads the library once, on any thread.
macro_rules! library {
    ($name:ident = $file:literal; $(fn $function:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub struct $name {
            $(pub(super) $function: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _library: libloading::Library,
        }

        impl $name {
            pub fn get() -> Option<&'static Self> {
                static LOADED: std::sync::OnceLock<Option<$name>> = std::sync::OnceLock::new();
                // SAFETY: the library is the system's, and the signatures are those of its headers.
                let load = || unsafe {
                    let library = libloading::Library::new($file)?;
                    Ok(Self { $($function: *library.get(stringify!($function).as_bytes())?,)* _library: library })
                };
                let report = |error: libloading::Error| tracing::error!("{} could not be loaded: {error}", $file);
                LOADED.get_or_init(|| load().map_err(report).ok()).as_ref()
            }
        }
    };
}

pub(super) use library;
