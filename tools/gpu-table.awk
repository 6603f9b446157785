# Makes rows of table.csv for tools/gpu-run. The input is the peer's rows, then Ferry's, as
# bench/peers/table.c prints them. For the section "overlap" it is two lines of two times, in
# microseconds: from the trace, and then from bench/peers/overlap.c.

# For times of one piece of work, `inverse` makes the ratio one of speeds.
function report(name, versus, unit, ours, theirs, target, vetoed, inverse) {
    if (section == "plain")
        target = 0
    quotient = !theirs ? 0 : inverse ? theirs / ours : ours / theirs
    ratio = theirs ? sprintf("%.3f", quotient) : ""
    verdict = rehearsal ? "rehearsal" : !target ? "" : !theirs ? "no peer" : \
              quotient >= target && !vetoed ? "met" : "MISSED"
    print section, name, device, threads + 0, teams + 0, versus, unit, sprintf("%.4g", ours),
          theirs ? sprintf("%.4g", theirs) : "", ratio, target ? target : "", verdict
}

# GB/s, or microseconds for a row of no bytes.
function figure() {
    return $4 ? $4 / $5 / 1e9 : $5 * 1e6
}

BEGIN { FS = OFS = "," }

section == "overlap" && NR == 1 {
    traced = $1
    busy = $2
    next
}

section == "overlap" {
    gain = 1.2
    report("upload and kernel and download on one stream", "three streams", "us", $1, $2, gain)
    report("traced operations of three streams", "time with any at work", "us", traced, busy, gain,
           $1 < gain * $2)
    next
}

FILENAME == ARGV[1] {
    peer[$1] = figure()
    peer_device = $6
    next
}

{
    # The peer knows the card's name, and OpenMP does not.
    device = peer_device && !rehearsal ? peer_device : $6
    speed = figure()
    report($1, rehearsal ? peer_device : $2, $4 ? "GB/s" : "us", speed, peer[$1], $3, 0, !$4)
}

/^permutation / && peer[$1] {
    permutations++
    our_logs += log(speed)
    their_logs += log(peer[$1])
    yardstick = rehearsal ? peer_device : $2
    if (permutations == 1 || speed / peer[$1] < worst / worst_peer) {
        worst = speed
        worst_peer = peer[$1]
        floor = $3
    }
}

END {
    if (permutations) {
        report("geometric mean of " permutations " permutations", yardstick, "GB/s",
               exp(our_logs / permutations), exp(their_logs / permutations), 0.85)
        report("worst permutation", yardstick, "GB/s", worst, worst_peer, floor)
    }
}
