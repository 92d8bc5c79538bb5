// A switch between stacks on x86-64. swapcontext would make a system call at every barrier.
#ifndef MAGMA_EMULATOR_FIBER_H
#define MAGMA_EMULATOR_FIBER_H

// Saves the caller's place in *from, and continues at `to`.
extern "C" __attribute__((visibility("hidden"))) void magma_emulator_switch_fiber(void** from, void* to);

asm(R"(
    .pushsection .text
    .globl magma_emulator_switch_fiber
    .hidden magma_emulator_switch_fiber
    .type magma_emulator_switch_fiber, @function
    .p2align 4
magma_emulator_switch_fiber:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .size magma_emulator_switch_fiber, . - magma_emulator_switch_fiber
    .popsection
)");

// A place from which the switch enters `entry`, which must not return. `stack_top` is aligned to 16 bytes.
static void* new_fiber(char* stack_top, void (*entry)()) {
    constexpr int saved_registers = 6;
    void** stack = reinterpret_cast<void**>(stack_top);
    *--stack = nullptr;  // The return address of `entry`, which ends a debugger's backtrace.
    *--stack = reinterpret_cast<void*>(entry);
    return stack - saved_registers;
}

#endif
