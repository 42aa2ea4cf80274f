//! The one thread-local that every GL call reads: the address of the current context's state, or null.
//!
//! In a shared library Rust reaches a thread-local through `__tls_get_addr`, which costs a short GL call a tenth of
//! its time. Where it can, this uses a TLS descriptor instead, which keeps the arguments in their registers and,
//! unlike the initial-exec model, works however late the library is opened.

use std::cell::Cell;
use std::ptr::NonNull;

type Slot = Cell<Option<NonNull<tuff_gl::Context>>>;

#[cfg(not(all(target_arch = "x86_64", target_env = "gnu")))]
#[inline(always)]
pub fn with<T>(call: impl FnOnce(&Slot) -> T) -> T {
    thread_local!(static SLOT: Slot = const { Cell::new(None) });
    SLOT.with(call)
}

#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
#[inline(always)]
pub fn with<T>(call: impl FnOnce(&Slot) -> T) -> T {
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
