# Judges the log of launches.c, run as the rank that should use device number `own`.

function check(condition, text) {
    if (!condition) {
        print "FAILED: " text
        failed++
    }
}

$1 == "chosen" { check($2 == own, "the rank chose device " $2 ", not " own); started = 1 }
$1 == "finished" { finished = 1 }
$1 == "current" { current = $2 }
$1 == "context" { contexts++ }
$1 == "begin" {
    rule = $2
    name = $3
    launches = allocations = transfers = teams = threads = 0
    kind = way = ""
}

$1 != "fake-cuda:" && $1 !~ /^(chosen|finished|current|context|begin|end)$/ { print }
$1 == "fake-cuda:" && $2 == "image" { images++ }
$1 == "fake-cuda:" && $2 == "alloc" { allocations++; kind = $3 }
$1 == "fake-cuda:" && $2 == "copy" { transfers++; way = $3 }
$1 == "fake-cuda:" && $2 == "launch" {
    launches++
    teams = substr($4, length("teams=") + 1) + 0
    threads = substr($5, length("threads=") + 1) + 0
}
$1 == "fake-cuda:" && $2 != "image" && started { strays += current != own; requests++ }

$1 == "end" {
    cases++
    if (verbose)
        printf "%-10s %-14s %d launches, %d allocations, %d transfers%s\n", rule, name, launches,
               allocations, transfers, launches ? "; " teams " teams of " threads : ""
    what = rule " " name
    if (rule == "pinned" || rule == "unified")
        check(allocations == 1 && kind == rule, what " is not the driver's")
    else
        check(launches == 1, what " took " launches " launches")
    if (rule == "pinned")
        check(transfers == 1 && way == "h2d", what " was not uploaded directly")
    if (rule == "small" || rule == "large" || rule == "tiles")
        check(allocations + transfers == 0, what " allocated or transferred something")
    if (rule == "one-launch" || rule == "reduction")
        check(allocations == 0 && transfers <= 1, what " allocated, or transferred more than once")
    # An H100 holds 2,048 threads on each of its 132 multiprocessors. A reduction may use half.
    if (rule == "large" || rule == "reduction")
        check(teams * threads >= 132 * (rule == "large" ? 2048 : 1024) && threads % 32 == 0,
              what " does not fill the device")
    # Shared memory limits it to six teams of the formulas' kernels on each.
    if (rule == "tiles")
        check(teams >= 132 * 6 && threads % 32 == 0, what " does not fill the device")
}

END {
    check(finished && cases, "the program did not finish")
    check(images == 1, "the runtime loaded " images + 0 " images, not 1")
    check(!strays, strays " requests went to another device than " own)
    printf "check-launches: device %d: %d cases, %d requests, %d on other devices, " \
           "%d contexts opened by the runtime; %d failed\n", own, cases, requests, strays, contexts, failed
    exit failed > 0
}
