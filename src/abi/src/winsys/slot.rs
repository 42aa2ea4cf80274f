//! The one thread-local that every GL call reads: the address of the current context's state, or null.
//!
//! In a shared library Rust reaches a thread-local through `__tls_get_addr`, and on Android through
//! `pthread_getspecific`. Either costs a short GL call a tenth of its time or more. With glibc on x86-64 this uses a TLS
//! descriptor instead, which keeps the arguments in their registers and, unlike the initial-exec model, works however
//! late the library is opened. On AArch64 it first looks in a [table](super::thread_table).

use std::cell::Cell;
use std::ptr::NonNull;

#[cfg(target_arch = "aarch64")]
use super::thread_table::{ThreadTable, thread_pointer};

type State = NonNull<tuff_gl::Context>;
type Slot = Cell<Option<State>>;

#[cfg(target_arch = "aarch64")]
static TABLE: ThreadTable<tuff_gl::Context> = ThreadTable::new();

#[cfg(not(target_arch = "aarch64"))]
#[inline(always)]
pub fn get() -> Option<State> {
    with(Cell::get)
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub fn get() -> Option<State> {
    #[cold]
    fn from_thread_local() -> Option<State> {
        with(Cell::get)
    }
    TABLE.get(thread_pointer()).or_else(from_thread_local)
}

pub fn set(state: Option<State>) {
    with(|slot| slot.set(state));
    #[cfg(target_arch = "aarch64")]
    TABLE.remove(thread_pointer());
}

pub fn take() -> Option<State> {
    get().inspect(|_| set(None))
}

/// Promises that this thread will call [`take`] or [`set`] before it ends, which allows a quicker [`get`].
pub fn promise_release() {
    #[cfg(target_arch = "aarch64")]
    if let Some(state) = with(Cell::get) {
        TABLE.insert(thread_pointer(), state);
    }
}

/// In a forked child, whose new threads may get the addresses of the parent's: empties every thread's slot.
pub fn clear_after_fork() {
    set(None);
    #[cfg(target_arch = "aarch64")]
    TABLE.clear();
}

#[cfg(not(all(target_arch = "x86_64", target_env = "gnu")))]
#[inline(always)]
fn with<T>(call: impl FnOnce(&Slot) -> T) -> T {
    thread_local!(static SLOT: Slot = const { Cell::new(None) });
    SLOT.with(call)
}

#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
#[inline(always)]
fn with<T>(call: impl FnOnce(&Slot) -> T) -> T {
    mod storage {
        std::arch::global_asm!(
            ".pushsection .tbss, \"awT\", @nobits",
            ".globl tuff_current_state",
            ".hidden tuff_current_state",
            ".balign 8",
            "tuff_current_state: .zero 8",
            ".popsection",
        );
    }
    let slot: *const Slot;
    // SAFETY: this is the psABI's descriptor sequence, which gives this thread's copy of eight zeroed bytes.
    // It should change only `rax`, but glibc before 2.40 may also change vector registers.
    unsafe {
        std::arch::asm!(
            "leaq tuff_current_state@tlsdesc(%rip), %rax",
            "call *tuff_current_state@tlscall(%rax)",
            "addq %fs:0, %rax",
            out("rax") slot,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _, out("xmm4") _, out("xmm5") _,
            out("xmm6") _, out("xmm7") _, out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(att_syntax, pure, nomem),
        );
        call(&*slot)
    }
}
