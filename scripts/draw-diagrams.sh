#!/bin/sh
# Draws docs/img/NAME.svg from each NAME.dot with Graphviz, in the style that they share.
# In a model's diagram, amber marks a part of ours, and lightblue one that its source has.
set -eu
font='fontname="Helvetica,Arial,sans-serif"'
style="graph [rankdir=LR bgcolor=white pad=0.15 nodesep=0.3 ranksep=0.25 $font fontsize=13 \
color=gray60 style=rounded] \
node [shape=box style=\"filled,rounded\" fillcolor=moccasin color=gray40 $font fontsize=13] \
edge [$font fontsize=11 color=gray30 arrowsize=0.7]"
for source in "$(dirname "$0")"/../docs/img/*.dot; do
    sed "1s/{/{ $style/" "$source" | dot -Tsvg -o "${source%.dot}.svg"
done
