//! The one thread-local that every GL call reads: the address of the current context's state, or null.
//!
//! In a shared library Rust reaches a thread-local through `__tls_get_addr`, and on Android through
//! `pthread_getspecific`. Either costs a short GL call a tenth of its time or more. So the first thread that has a current
//! context keeps a copy in a [global](super::first_thread). For the others, with glibc on x86-64, this uses a TLS
//! descriptor, which keeps the arguments in their registers and, unlike the initial-exec model, works however late the
//! library is opened.

use std::cell::Cell;
use std::ptr::NonNull;

use super::first_thread::FirstThread;

type State = NonNull<tuff_gl::Context>;
type Slot = Cell<Option<State>>;

static FIRST_THREAD: FirstThread<tuff_gl::Context> = FirstThread::new();

#[inline(always)]
pub fn get() -> Option<State> {
    FIRST_THREAD.get().or_else(
        #[inline(always)]
        || {
            rarely();
            with(Cell::get)
        },
    )
}

/// Tells the compiler that the path which calls this is the less likely one.
#[cold]
#[inline(always)]
fn rarely() {}

pub fn set(state: Option<State>) {
    with(|slot| slot.set(state));
    FIRST_THREAD.release();
}

pub fn take() -> Option<State> {
    get().inspect(|_| set(None))
}

/// Promises that this thread will call [`take`] or [`set`] before it ends, which allows a quicker [`get`].
pub fn promise_release() {
    with(Cell::get).into_iter().for_each(|state| FIRST_THREAD.claim(state));
}

/// In a forked child, whose new threads may get the addresses of the parent's: empties every thread's slot.
pub fn clear_after_fork() {
    set(None);
    FIRST_THREAD.clear();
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
