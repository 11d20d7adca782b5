#!/usr/bin/env bash
# Checks that the example draws what `forerun replay --shown` wrote, on simulated cars and a link that loses and
# reorders packets. It writes into the current directory.
#
#   same-poses.sh FORERUN PROFILE EXAMPLE...
set -euo pipefail
forerun=$1 profile=$2
shift 2

"$forerun" simulate cars --cars 4 --duration 10s --out cars.csv
"$forerun" replay cars.csv --profile "$profile" --jitter 25ms --loss 10% \
    --packets packets.csv --shown shown.csv >/dev/null
"$@" "$profile" packets.csv >drawn.csv

# Both have six decimals, and may round the last one differently.
awk -F, '
    FNR == 1 { file++; for (i = 1; i <= NF; i++) column[file, $i] = i; next }
    file == 1 { if (!($2 in number)) number[$2] = entities++; next }
    file == 2 { drawn[$1 + 0, $2] = $0; drawn_count[$1 + 0]++; next }
    {
        shown_count[$1 + 0]++
        if (split(drawn[$1 + 0, number[$2]], row) == 0) { print "not drawn: " $0; failed = 1; exit }
        for (part = split("x y z qx qy qz qw", names, " "); part > 0; part--) {
            off = row[column[2, names[part]]] - $column[3, names[part]]
            if (off > 1.5e-6 || off < -1.5e-6) { print names[part] " is off by " off " in " $0; failed = 1; exit }
        }
        poses++
    }
    END {
        for (time in shown_count)
            if (!failed && shown_count[time] != drawn_count[time]) { print "too many poses at " time; failed = 1 }
        if (failed || poses < 2000) exit 1
        print "the example draws all " poses " poses that replay showed"
    }' CONVFMT=%.6f cars.csv drawn.csv shown.csv
