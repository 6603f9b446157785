# Makes rows of table.csv for tools/gpu-run. The input is the peer's rows, then Ferry's, as
# bench/peers/table.c prints them. For the section "overlap" it is two lines of two times, in
# microseconds: from the trace, and then from bench/peers/overlap.c.

function report(name, versus, unit, ours, theirs, target, vetoed) {
    ratio = theirs ? sprintf("%.3f", ours / theirs) : ""
    verdict = rehearsal ? "rehearsal" : !target ? "" : !theirs ? "no peer" : \
              ours / theirs >= target && !vetoed ? "met" : "MISSED"
    print section, name, device, threads + 0, teams + 0, versus, unit, sprintf("%.4g", ours),
          theirs ? sprintf("%.4g", theirs) : "", ratio, target ? target : "", verdict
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
    peer[$1] = $4 / $5 / 1e9
    peer_device = $6
    next
}

{
    # The peer knows the card's name, and OpenMP does not.
    device = peer_device && !rehearsal ? peer_device : $6
    speed = $4 / $5 / 1e9
    report($1, rehearsal ? peer_device : $2, "GB/s", speed, peer[$1], $3)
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
