# Reads `nvdisasm -c -hex`, and prints each kernel with the bytes that one thread has in flight.
#
# A load names one of six scoreboards, and an instruction that needs its value waits for that
# scoreboard. So the loads between waits are in flight together. A loop's figure is the most on any
# path through it. A kernel's is that of its worst loop with 16-byte loads, or else of its best.

function hexadecimal(digits,    value, i) {
    for (i = 1; i <= length(digits); i++)
        value = 16 * value + index("0123456789abcdef", substr(digits, i, 1)) - 1
    return value
}

function total(boards,    board, sum) {
    for (board = 0; board <= NO_BOARD; board++)
        sum += boards[board]
    return sum
}

function forget(    board) {
    for (board = 0; board <= NO_BOARD; board++)
        pending[board] = 0
}

function branch_to(label,    board) {
    if (label in place) {
        if (place[label] > first_place) {
            loop_start[++loops] = place[label]
            loop_end[loops] = now
        }
    } else if (total(pending) > brought[label]) {
        brought[label] = total(pending)
        for (board = 0; board <= NO_BOARD; board++)
            carried[label, board] = pending[board]
    }
}

function innermost(at,    loop, found) {
    for (loop = 1; loop <= loops; loop++)
        if (loop_start[loop] <= at && at <= loop_end[loop] &&
            (!found || loop_end[loop] - loop_start[loop] < loop_end[found] - loop_start[found]))
            found = loop
    return found + 0
}

function report(    load, loop, peak, wide, best, worst) {
    for (load = 1; load <= loads; load++) {
        loop = innermost(load_place[load])
        if (in_flight[load] > peak[loop])
            peak[loop] = in_flight[load]
        if (in_flight[load] > best)
            best = in_flight[load]
        if (loop && load_bytes[load] == 16)
            wide[loop] = 1
    }
    for (loop in wide)
        if (!worst || peak[loop] < worst)
            worst = peak[loop]
    if (kernel ~ /^__omp_offloading_/)
        print kernel, worst ? worst : best + 0
}

BEGIN { NO_BOARD = 7 }
END { report() }

/^\.text\./ {
    report()
    kernel = substr($1, length(".text.") + 1)
    sub(/:$/, "", kernel)
    loads = loops = 0
    first_place = now
    forget()
}

/^\.L_x_[0-9]+:/ {
    label = substr($1, 1, length($1) - 1)
    place[label] = now + 1
    if (brought[label] > total(pending))
        for (board = 0; board <= NO_BOARD; board++)
            pending[board] = carried[label, board]
}

# An instruction takes two lines. The second has the upper half of its 128 bits.
$1 ~ /^\/\*[0-9a-f]+\*\/$/ {
    text = $0
    guarded = $2 ~ /^@/
    operation = guarded ? $3 : $2
    next
}

text && $1 == "/*" && $2 ~ /^0x/ {
    now++
    # Bits 110 to 112 name the scoreboard of the result, and 116 to 121 mark those to wait for.
    control = hexadecimal(substr($2, 3, 5))
    result = int(control / 4) % 8
    for (board = 0; board < 6; board++)
        if (int(control / 2 ^ (8 + board)) % 2 || operation ~ /^DEPBAR/ && index(text, "SB" board))
            pending[board] = 0

    if (operation ~ /^LDG/) {
        bytes = operation ~ /\.128/ ? 16 : operation ~ /\.64/ ? 8 : \
                operation ~ /\.[SU]16/ ? 2 : operation ~ /\.[SU]8/ ? 1 : 4
        # Loads arrive in order, so one with no scoreboard is covered by that of the next.
        covered = pending[NO_BOARD] + bytes
        pending[NO_BOARD] = 0
        pending[result] += covered
        load_place[++loads] = now
        load_bytes[loads] = bytes
        in_flight[loads] = total(pending)
    } else if (operation ~ /^(BRA|BRX|EXIT|RET)/) {
        conditional = guarded || text ~ /BRA[.A-Z]* +[!~]?U?[PR]/
        while (match(text, /\.L_x_[0-9]+/)) {
            branch_to(substr(text, RSTART, RLENGTH))
            text = substr(text, RSTART + RLENGTH)
        }
        if (!conditional)
            forget()
    }
    text = ""
}
