# The rules of tools/check-kernels. `gpu` and `part` say what each input is. A fact that a newer
# toolchain words differently stays unknown, and that is a failure.

function enter(symbol) {
    kernel = gpu SUBSEP symbol
}

function symbol_in(text) {
    return match(text, /__omp_offloading_[A-Za-z0-9_]+/) ? substr(text, RSTART, RLENGTH) : ""
}

function number_before(words) {
    return match($0, "[0-9]+ " words) ? substr($0, RSTART, RLENGTH) + 0 : 0
}

function fault(condition, text) {
    if (condition)
        faults = faults (faults ? ", " : "") text
}

# The third byte of a kernel's configuration is 1 for generic mode, 2 for SPMD, and 3 for SPMD
# that the optimiser made of generic code.
part == "ir" && /^@__omp_offloading_.*_kernel_environment = / {
    symbol = symbol_in($1)
    sub(/_kernel_environment$/, "", symbol)
    enter(symbol)
    if (match($0, /ConfigurationEnvironmentTy \{ i8 [01], i8 [01], i8 [123]/))
        mode[kernel] = substr($0, RSTART + RLENGTH - 1, 1)
    kernel = ""
}
# On AMD a kernel's shared variables are fields of one struct, and globalised ones are plain bytes.
part == "ir" && /^%llvm\.amdgcn\.kernel\..*= type .* x i8\]/ {
    globalised[gpu, symbol_in($1)] = 1
}
part == "ir" && /^define / {
    kernel = ""
    if ($0 ~ /@__omp_offloading_[A-Za-z0-9_]+_l[0-9]+(_[0-9]+)?\(/) {
        enter(symbol_in($0))
        order[++kernels] = kernel
    }
}
part == "ir" && /^}/ { kernel = "" }
part == "ir" && /^ / && kernel {
    # The runtime's stack for such variables, or the shared memory that the optimiser put them in.
    if (/__kmpc_alloc_shared|SharedMemorySmartStack|@[A-Za-z0-9_.]*_shared[.0-9]*[^A-Za-z0-9_]/)
        globalised[kernel] = 1
    # For AMD, Clang 19 reads a struct that is passed by value as if it were on the stack.
    if (gpu ~ /^gfx/ && /addrspacecast .* to ptr addrspace\(5\)/)
        miscast[kernel] = 1
    # The runtime's barrier is a leaf, and so is its start of an SPMD kernel.
    if (/@malloc\(|@__omp_rtl_device_memory_pool/)
        heap[kernel] = 1
    else if (/ call / && !/@llvm\.| asm |@_ZN4ompx11synchronize|@__kmpc_target_init/)
        calls[kernel] = 1
}

part == "assembly" && (/\.func / || /^Displaying notes/) { kernel = "" }
part == "assembly" && (/\.entry / || /^[0-9a-f]+ <.*>:$/) { enter(symbol_in($0)) }
part == "assembly" && kernel {
    if (/ld\.global.*\.(v4\.[bfsu]32|v2\.[bfsu]64)|(global|flat)_load_(dwordx4|b128)/)
        wide_loads[kernel] = 1
    if (/st\.global.*\.(v4\.[bfsu]32|v2\.[bfsu]64)|(global|flat)_store_(dwordx4|b128)/)
        wide_stores[kernel] = 1
    if (/(st|atom|red)\.global|(global|flat)_(store|atomic)/)
        stores[kernel] = 1
    if (/st\.(v[24]\.)?[bfsu][0-9]/)
        stores_anywhere[kernel] = 1
    if (/ld\.shared|ds_(read|load)/)
        shared_loads[kernel] = 1
    if (/st\.shared|ds_(write|store)/)
        shared_stores[kernel] = 1
}

# AMD's image ends with each kernel's resources.
part == "assembly" && /^    \.group_segment_fixed_size:/ { next_shared = $2 }
part == "assembly" && /^    \.name: / { enter($2); shared[kernel] = next_shared }
part == "assembly" && /^    \.private_segment_fixed_size:/ { stack[kernel] = $2 }
part == "assembly" && /^    \.uses_dynamic_stack: *true/ { stack[kernel] += 1 }
part == "assembly" && /^    \.sgpr_spill_count:/ { in_lanes[kernel] = $2 }
part == "assembly" && /^    \.vgpr_count:/ { registers[kernel] = $2 }
part == "assembly" && /^    \.vgpr_spill_count:/ { spills[kernel] = $2 }

part == "log" && /^ptxas.*Compiling entry function/ {
    split($0, quoted, "'")
    gpu = quoted[4]
}
part == "log" && /^ptxas.*Function properties for/ { enter($NF) }
part == "log" && /bytes stack frame/ {
    stack[kernel] = number_before("bytes stack frame")
    spills[kernel] = number_before("bytes spill stores") + number_before("bytes spill loads")
}
part == "log" && /^ptxas.*Used [0-9]+ registers/ {
    registers[kernel] = number_before("registers")
    shared[kernel] = number_before("bytes smem")
}

END {
    row = "%-8s %-36s %9s %7s  %s\n"
    printf row, "GPU", "kernel", "registers", "shared", "verdict"
    for (i = 1; i <= kernels; i++) {
        k = order[i]
        split(k, key, SUBSEP)
        name = key[2]
        sub(/^__omp_offloading_[0-9a-f]+_[0-9a-f]+_/, "", name)
        wants_words = name ~ /contiguous|words/
        wants_tile = name ~ /tiled/
        # The plain shape is written for any compiler. It cannot say which memory an address is in,
        # and its interpreter keeps its arguments in an array.
        plain = name ~ /^plain_/
        # The maths libraries keep a large angle's digits in an array, behind a call.
        has_functions = name ~ /_extended|_functions/
        may_stack = name ~ /^plain_interpret/ || has_functions

        faults = ""
        fault(!(k in mode) || !(k in registers) || !(k in stack) || !(k in spills), "not understood")
        fault(mode[k] == 1, "generic mode")
        fault(spills[k] > 0, "spills")
        fault(stack[k] > 0 && !may_stack, "stack frame")
        fault(k in globalised, "globalised variable")
        fault(k in heap, "device malloc")
        fault(k in calls && !has_functions, "call not inlined")
        fault(!(k in stores) && !(plain && k in stores_anywhere), "stores nothing")
        fault(k in miscast, "struct argument read from the wrong memory")
        fault(wants_words && !(k in wide_loads), "no 16-byte load")
        fault(wants_words && name !~ /reduce/ && !(k in wide_stores), "no 16-byte store")
        # The runtime may keep a few bytes of its own there.
        fault(wants_tile && !(shared[k] >= 1024 && k in shared_loads && k in shared_stores),
              "tile not in shared memory")
        # These cost an instruction each, and no access of memory.
        remark = in_lanes[k] > 0 ? "; " in_lanes[k] " scalars are kept in vector registers" : ""
        printf row, key[1], name, registers[k], shared[k], faults ? "FAILED: " faults : "ok" remark

        failed += faults != ""
        contiguous += wants_words
        tiled += wants_tile
        if (registers[k] > most_registers)
            most_registers = registers[k]
        if (!seen[key[1]]++)
            gpus = gpus (gpus ? ", " : "") key[1]
    }
    if (!contiguous || !tiled)
        print "FAILED: no kernel is named contiguous, or none tiled, so those rules saw nothing"
    printf "check-kernels: %d kernels for %s; %d with 16-byte accesses, %d tiled; " \
           "at most %d registers; %d failed\n", kernels, gpus, contiguous, tiled, most_registers, failed
    exit failed || !contiguous || !tiled
}
