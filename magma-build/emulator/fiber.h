// A switch between stacks. swapcontext would make a system call at every barrier.
#ifndef MAGMA_EMULATOR_FIBER_H
#define MAGMA_EMULATOR_FIBER_H

// Saves the caller's place in *from, and continues at `to`.
extern "C" __attribute__((visibility("hidden"))) void magma_emulator_switch_fiber(void** from, void* to);

#if defined(__x86_64__)

// It ends in a jump, because the processor would mispredict every `ret` into another stack.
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
    pop %rcx
    jmp *%rcx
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

#elif defined(__aarch64__)

// `hint 34` marks a place that a branch may land on, and does nothing on processors that do not check.
asm(R"(
    .pushsection .text
    .globl magma_emulator_switch_fiber
    .hidden magma_emulator_switch_fiber
    .type magma_emulator_switch_fiber, %function
    .p2align 4
magma_emulator_switch_fiber:
    hint 34
    sub sp, sp, 160
    stp x29, x30, [sp]; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]
    stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]
    stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    ldp x29, x30, [sp]; ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]
    ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]
    ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]
    add sp, sp, 160
    ret
    .size magma_emulator_switch_fiber, . - magma_emulator_switch_fiber
    .popsection
)");

static void* new_fiber(char* stack_top, void (*entry)()) {
    constexpr int saved_registers = 20;
    void** stack = reinterpret_cast<void**>(stack_top) - saved_registers;
    stack[0] = nullptr;  // The frame pointer, which ends a debugger's backtrace.
    stack[1] = reinterpret_cast<void*>(entry);
    return stack;
}

#endif

#endif
