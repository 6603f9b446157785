# Reads launches.table, and then judges the log of launches.c, run as the rank that should use
# device number `own`.

function check(condition, text) {
    if (!condition) {
        print "FAILED: " text
        failed++
    }
}

FNR == NR {
    if (NF && $1 !~ /^#/) {
        held[$1] = $2 " launches, " $3 " transfers, " $4 " waits"
        unseen[$1]
    }
    next
}

$1 == "chosen" { check($2 == own, "the rank chose device " $2 ", not " own); started = 1 }
$1 == "finished" { finished = 1 }
$1 == "begin" {
    rule = $2
    name = $3
    launches = allocations = transfers = waits = teams = threads = 0
    kind = way = ""
}
$1 !~ /^(driver:|chosen|finished|begin|end)$/ { print }

$1 == "driver:" {
    contexts += $3 == "context"
    images += $3 == "image"
    waits += $3 == "wait"
    if ($3 == "alloc") { allocations++; kind = $4 }
    if ($3 == "copy" && !transfers++) way = $4
    if ($3 == "launch") { launches++; teams = $5; threads = $6 }
    if (started) { requests++; strays += $2 != own }
}

$1 == "end" {
    cases++
    what = rule " " name
    took = launches " launches, " transfers " transfers, " waits " waits"
    if (verbose)
        printf "%-9s %-21s %s, %d allocations%s\n", rule, name, took, allocations,
               launches ? "; " teams " teams of " threads : ""
    wanted = held[name in held ? name : "others"]
    check(took == wanted, what " took " took ", and the table says " wanted)
    delete unseen[name in held ? name : "others"]
    if (rule == "pinned" || rule == "unified")
        check(allocations == 1 && kind == rule, what " is not the driver's")
    else
        check(allocations == 0, what " allocated")
    if (rule == "pinned")
        check(way == "h2d", what " was not uploaded directly")
    # An H100 holds 2,048 threads on each of its 132 multiprocessors.
    if (rule == "large")
        check(teams * threads >= 132 * 2048 && threads % 32 == 0, what " does not fill the device")
    # Registers limit it to three teams of a compiled reduction on each. GEMV rounds that down to
    # whole blocks of results.
    if (rule == "reduction")
        check(teams >= 128 * 3 && threads == 256, what " does not fill the device")
    # Shared memory limits it to six teams of the formulas' kernels on each.
    if (rule == "tiles")
        check(teams >= 132 * 6 && threads % 32 == 0, what " does not fill the device")
}

END {
    check(finished && cases, "the program did not finish")
    for (name in unseen)
        check(0, "the table has " name ", which was not called")
    check(images == 1, "the runtime loaded " images + 0 " images, not 1")
    check(!strays, strays " requests went to another device than " own)
    printf "check-launches: device %d: %d cases, %d requests, %d on other devices, " \
           "%d contexts opened by the runtime; %d failed\n", own, cases, requests, strays, contexts, failed
    exit failed > 0
}
