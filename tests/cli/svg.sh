#!/usr/bin/env bash
# The still picture: its numbers, geometry, colours and options, and that any text stays text.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# draw [OPTION]...: draws the file "in", and leaves one frame a line in the file "frames".
draw() {
	run 0 flamegraph "$@" in
	sed -n '/^<g id="frames">/,$p' out | grep -a '<title>' >frames
}

# attribute NAME ATTRIBUTE: of the rectangles of the frames called NAME, from left to right.
attribute() {
	grep -aF "<title>$1 (" frames | sed -E "s/.*<rect([^>]*) $2=\"([^\"]*)\".*/\\2/" | paste -sd ' '
}

tooltip() {
	grep -aF "<title>$1 (" frames | sed -E 's/.*<title>(.*)<\/title>.*/\1/'
}

# hue NAME: a word for the colour of the frame called NAME.
hue() {
	attribute "$1" fill | awk -F '[(,)]' '{
		r = $2; g = $3; b = $4
		if (r == g && g == b) print "grey"
		else if (r < g && g == b) print "aqua"
		else if (r == b && g < r) print "purple"
		else if (b > r && b > g) print "blue"
		else if (g > r) print "green"
		else if (r == g) print "yellow"
		else print (g - b > 60 ? "orange" : "red")
	}'
}

valid() {
	need xmllint
	xmllint --noout out
}

# sample THREAD TIME FRAME...: perf script text of one cpu-clock sample, leaf first.
sample() {
	printf '%s 7/7 %s: 10101010 cpu-clock:\n' "$1" "$2"
	shift 2
	printf '\t1000 %s\n' "$@"
	echo
}

test_widths_and_shares_follow_the_weights() {
	printf 'm;f 1000\nm;f2 2000\nm;f;g 1000\n' >in
	draw
	assert_eq "$(tooltip all)" "all (4,000 samples, 100.00%, self 0.00%)"
	assert_eq "$(tooltip f)" "f (2,000 samples, 50.00%, self 25.00%)"
	assert_eq "$(attribute f x) $(attribute f width)" "10 590"
	assert_eq "$(attribute f2 x) $(attribute g width)" "600 295"
	assert_eq "$(($(attribute f y) - $(attribute g y)))" 16
	mv out first
	sort -r -o in in
	draw
	cmp first out
	valid
}

test_samples_are_counted_and_weights_have_their_unit() {
	{
		sample app 1.0 'work (/bin/app)' 'main (/bin/app)'
		sample app 2.0 'rest (/bin/app)' 'main (/bin/other)'
	} >in
	draw
	assert_eq "$(tooltip work)" "work (1 sample, 10.1 ms, 50.00%, self 50.00%)"
	assert_eq "$(tooltip main)" "main (2 samples, 20.2 ms, 100.00%, self 0.00%)"
	assert_has out '<text id="summary"[^>]*>cpu-clock .* 2 samples, 20.2 ms<'
	draw --weight samples
	assert_eq "$(tooltip main)" "main (2 samples, 100.00%, self 0.00%)"
}

test_periods_beside_folded_text_are_not_called_samples() {
	sample app 1.0 'work (/bin/app)' >in
	echo 'app;work 5' >stored
	draw --diff stored
	assert_has frames '>work \(10,101,010 units, .*; before 5 units, '
	run 0 flamegraph --diff in stored
	assert_has out '>work \(5 units, .*; before 10,101,010 units, '
}

test_countname_factor_total_and_fractions() {
	printf 'a 1.25\nb 3.75\n' >in
	draw --countname ms
	assert_eq "$(tooltip a)" "a (1.25 ms, 25.00%, self 25.00%)"
	draw --factor 1000 --total 10
	assert_eq "$(tooltip a)" "a (1,250 samples, 12.50%, self 12.50%)"
	assert_eq "$(attribute all width) $(attribute a width)" "1180 147.5"
	draw --total 4
	assert_has err 'total is ignored'
	assert_eq "$(attribute a width)" 295
}

test_a_count_name_is_printed_as_it_is() {
	printf 'a 1\nb 1234567\n' >in
	draw --minwidth 0
	assert_has frames '>a \(1 samples, '
	draw --minwidth 0 --countname bytes
	assert_has frames '>a \(1 bytes, '
	draw --countname nanoseconds
	assert_has frames '>b \(1,234,567 nanoseconds, '
}

test_the_java_palette_knows_packages_without_a_suffix() {
	printf 'java/lang/Thread.run;Lorg/a/B.c;organ/stop 1\n' >in
	draw --color=java
	assert_eq "$(hue java/lang/Thread.run) $(hue Lorg/a/B.c) $(hue organ/stop)" 'green green red'
}

test_a_graph_that_no_browser_would_open_is_refused() {
	printf 'f;%.0s' {1..100000} | cat - <(echo 'g 1') >in
	run 1 flamegraph --rename "f=$(printf %060000d 0)" in
	assert_has err 'larger than the limit of 256 MiB'
}

test_size_options() {
	printf 'wide 9900\nthin 95\ntiny 5\n' >in
	draw --width 520 --height 30 --fontsize 9 --fonttype 'A "B"'
	assert_has out '^<svg [^>]*width="520".* font-size="9" font-family="A &quot;B&quot;"'
	assert_eq "$(attribute wide width) $(attribute wide height)" "495 29"
	draw --minwidth 1
	assert_eq "$(attribute thin width),$(attribute tiny width)" "11.21,"
	draw --minwidth 1%
	assert_eq "$(attribute thin width)" ""
	draw --fontwidth 24
	assert_has frames '>wide</text>'
	draw --fontwidth 25
	assert_lacks frames '>wide</text>'
}

test_long_names_lose_their_qualifiers_first() {
	printf 'com.acme.deep.Engine.run_[j] 10\nns::Vec<a::b>::push 6\ncopy_bytes.isra.0 6\nns::Map<a_long_key, and_a_long_value>::get 12\nz 66\n' >in
	draw
	assert_has frames '>…Engine.run</text>'
	assert_has frames '>ns::Map&lt;...&gt;::get</text>'
	assert_has frames '>…push</text>'
	assert_has frames '>copy_by…</text>'
}

test_orders_and_directions() {
	printf 'm;b;x 3\nm 1\nm;a;x 1\nm;b;x 5\n' >in
	draw
	assert_eq "$(attribute a x) $(attribute b x)" "10 128"
	draw --sort width
	assert_eq "$(attribute a x) $(attribute b x)" "954 10"
	draw --flamechart
	assert_eq "$(attribute b x), $(attribute a x), $(attribute m width)" "10 600, 482, 1180"
	assert_has out '>Flame Chart<'
	draw --inverted
	assert_eq "$(($(attribute m y) - $(attribute all y)))" 16
	assert_has out '>Icicle Graph<'
	draw --reverse
	assert_eq "$(tooltip x)" "x (9 samples, 90.00%, self 90.00%)"
	assert_eq "$(($(attribute x y) - $(attribute b y)))" 16
}

test_colour_shows_kind_and_the_legend_says_which() {
	printf 'a_[j];b_[i];c_[1];d_[0];e;f_[k] 1\na_[1] 1\n[truncated];[unknown] 1\n' >in
	draw --split-tiers
	assert_eq "$(attribute a width)" "393.33 393.33"
	assert_eq "$(grep -o 'fill="[^"]*"' frames | sort -u | wc -l)" 10
	assert_eq "$(sed -n 's/^<circle.*>\(.*\)<\/text>/\1/p' out | paste -sd ,)" \
		"Java/JIT compiled,inlined,C1 compiled,interpreted,native or unmarked,kernel,unknown,truncated"
}

test_the_tiers_of_a_method_are_one_frame() {
	printf 't;A.run_[%s];A.hot_[%s] %s\n' j i 30 j j 15 0 0 15 >in
	printf 't;B.c2_[j] 10\nt;B.vm_[0] 10\nt;A.hot_[k] 20\n' >>in
	draw
	assert_eq "$(tooltip A.hot)" "A.hot (20 samples, 20.00%, self 20.00%)
A.hot (60 samples, 60.00%, self 60.00%; 25.00% Java/JIT compiled, 50.00% inlined, 25.00% interpreted)"
	assert_eq "$(grep -aF '<title>A.run (' frames | grep -o 'h[0-9.]*v' | xargs)" "h531v h177v"
	local mixed
	mixed=$(attribute A.run fill)
	draw --split-tiers
	assert_eq "$(attribute A.run width), $(attribute A.hot width)" "531 177, 236 177 354 177"
	[[ $(attribute A.run fill) != *$mixed* ]] || fail "a mix has the colour of one tier"
}

test_frames_that_only_wait_have_the_hue_of_waiting() {
	printf 'main;nap;[blocked] 19\nmain;nap 1\nmain;spin 20\n' >in
	draw
	assert_eq "$(attribute nap fill)" "$(attribute '[blocked]' fill)"
	assert_has out "<circle [^>]*/><text[^>]*>off CPU<"
	[ "$(attribute main fill)" != "$(attribute nap fill)" ] || fail "main also runs"
}

test_palettes() {
	printf 'acme.A.f_[j];in_[i];T::f;c;k_[k];/a/b.js_[j];Perl_run;--;w 1\n' >in
	local palette
	for palette in red green blue aqua yellow purple orange; do
		draw --colors "$palette"
		assert_eq "$(hue c) $(hue --)" "$palette grey"
	done
	draw --color=java
	assert_eq "$(hue acme.A.f) $(hue in) $(hue T::f) $(hue c) $(hue k)" "green aqua yellow red orange"
	draw --colors js
	assert_eq "$(hue acme.A.f) $(hue /a/b.js) $(hue T::f) $(hue k)" "aqua green yellow orange"
	draw --colors perl
	assert_eq "$(hue Perl_run) $(hue T::f) $(hue c)" "green yellow red"
	draw --colors chain
	assert_eq "$(hue c) $(hue w)" "blue aqua"
	for palette in mem:green io:blue wakeup:aqua; do
		draw --colors "${palette%:*}"
		assert_eq "$(hue c)" "${palette#*:}"
	done
	draw --bgcolors '#102030'
	assert_has out '<rect id="background"[^>]* fill="#102030"'
}

test_hash_is_stable_across_graphs_and_random_is_not() {
	local option
	for option in hash random; do
		seq -f 'f%g 1' 20 >in
		draw "--$option"
		grep -o 'rgb[^"]*' frames >"$option.1"
		draw "--$option"
		grep -o 'rgb[^"]*' frames | cmp - "$option.1"
		seq -f 'f%g 2' 20 >in
		draw "--$option"
		grep -o 'rgb[^"]*' frames >"$option.2"
	done
	cmp hash.1 hash.2
	! cmp -s random.1 random.2 || fail "random colours depend on the names alone"
}

test_cp_keeps_colours_in_a_map() {
	printf 'p->q_[k];new 1\n' >in
	printf 'p->q_[k]->rgb(1,2,3)\nnew->rgb(1,2,3)" onload="x\nold->rgb(4,5,6)\n' >palette.map
	draw --cp
	assert_eq "$(attribute 'p-&gt;q' fill)" "rgb(1,2,3)"
	assert_has err 'palette.map: line 2 '
	assert_eq "$(cat palette.map)" "p->q_[k]->rgb(1,2,3)
old->rgb(4,5,6)
new->$(attribute new fill)"
}

test_a_diff_shows_inclusive_change_and_what_disappeared() {
	printf 'm;parent;a_[1] 10\nm;parent;b 10\nm;gone 40\nm;same 40\n' >before
	printf 'm;parent;a_[j] 60\nm;parent;b 60\nm;same 80\n' >in
	draw --diff before
	assert_eq "$(tooltip parent)" \
		"parent (120 samples, 60.00%, self 0.00%; before 20 samples, 20.00%; +40.00%)"
	assert_eq "$(tooltip a)" "a (60 samples, 30.00%, self 30.00%; before 10 samples, 10.00%; +20.00%)"
	assert_eq "$(hue parent) $(hue gone) $(hue same)" "red blue grey"
	assert_has frames '<title>gone \(0 samples.* -40.00%\).* class="gone"'
	assert_eq "$(attribute gone width)" "$(attribute same width)"
	draw --negate --diff before
	assert_eq "$(hue parent) $(hue gone)" "blue red"
}

test_every_byte_stays_text() {
	local byte text=
	for byte in $(seq 0 255); do
		printf 'm;a%bz 1\n' "\\0$(printf %03o "$byte")"
	done >in
	printf ']]><script>x</script>;\xed\xa0\x80\xef\xbf\xbf\xc0\x80\xf4\x90\x80\x80;é日本 300\n' >>in
	for byte in $(seq 1 255); do
		printf -v text '%s%b' "$text" "\\0$(printf %03o "$byte")"
	done
	text+=']]> -- --> <script>'
	for byte in UTF-8 ISO-8859-1 KOI8-R us-ascii; do
		draw --encoding "$byte" --title "$text" --subtitle "$text" --notes "$text" \
			--fonttype "$text" --countname "$text" --nametype "$text"
		valid
		assert_eq "$(xmllint --xpath 'count(//*[local-name()="script"])' out)" 1
		assert_eq "$(xmllint --xpath 'count(//*[starts-with(text(), "é日本 (")])' out)" 1
	done
	assert_has frames '<title>a\\x1bz \('
	draw --title 'A & B' --notes 'perf --call-graph'
	assert_eq "$(xmllint --xpath 'string(//*[@id="title"])' out)" 'A & B'
	assert_eq "$(xmllint --xpath 'string(//*[@id="notes"])' out)" 'perf --call-graph'
}

test_what_a_filter_removed_is_not_in_the_file() {
	printf 'main;work 5\n' >in
	draw
	mv out plain
	printf 'main;secret;work 5\n' >in
	draw --hide secret
	cmp plain out
}

test_nameattr_gives_links_and_attributes() {
	printf 'a;b_[k] 1\n' >in
	printf 'a\thref=https://example.org/?a=1&b\ttitle=A <b>\ta_extra=rel="help"\r\n' >attrs
	printf "b_[k]\\tid=one\\tclass=c\\tg_extra=id='two' style=\"fill:rgb(1,2,3)\"\\n" >>attrs
	draw --nameattr attrs
	assert_has frames '^<a xlink:href="https://example.org/\?a=1&amp;b" rel="help" target="_top"><title>A &lt;b&gt;<'
	assert_has frames '^<g id="two" class="c" style="fill:rgb\(1,2,3\)"><title>b \('
	assert_eq "$(cat err)" ""
	valid
}

test_files_of_options_may_be_saved_by_any_editor() {
	local encoding
	echo 'a 1' >in
	for encoding in UTF-8 UTF-16LE UTF-16BE; do
		printf '\357\273\277a\ttitle=first line\r\n' | iconv -f UTF-8 -t $encoding >attrs
		printf '\357\273\277a->rgb(1,2,3)\r\n' | iconv -f UTF-8 -t $encoding >palette.map
		flamegraph --nameattr attrs --cp in >out.svg
		assert_has out.svg '<title>first line</title><rect[^>]* fill="rgb\(1,2,3\)"'
	done
}

test_nameattr_lets_nothing_run_or_load() {
	local field
	echo 'a 1' >in
	for field in 'href=javascript:x()' 'href= JaVaScRiPt:x()' $'href=java\rscript:x()' \
		$'href=\001javascript:x()' 'href=data:text/html,x' 'href=vbscript:x' 'onclick=x()' \
		'g_extra=onclick="x()"' 'g_extra=ONLOAD = "x()"' 'g_extra=onclick=x()' \
		'a_extra=href="javascript:x()"' 'a_extra=xlink:href="javascript:x()"' \
		'g_extra=><script>x()</script' 'g_extra=style="fill:url(x)"' 'g_extra=filter="url(x)"' \
		'g_extra=style="fill:u\72l(x)"' 'g_extra=cursor="URL(x)"' 'g_extra=xmlns="x"'; do
		printf 'a\t%s\n' "$field" >attrs
		draw --nameattr attrs
		assert_has frames '^<g><title>a \('
		assert_has err 'attrs: line 1: .* left out'
	done
	printf 'a\tid=" onclick="x()\thref=&#106;avascript&colon;x()\n' >attrs
	draw --nameattr attrs
	assert_has frames '^<a xlink:href="&amp;#106;avascript&amp;colon;x\(\)" id="&quot; onclick=&quot;x\(\)"'
}

test_bad_values_are_usage_errors() {
	local option
	echo 'a 1' >in
	for option in width=0 width=1x height=-1 fontsize=nan fontwidth= factor=0 total=-1 minwidth=% \
		minwidth=1%% colors=mauve bgcolors=#12345 bgcolors='red"' sort=age encoding=UTF-16 \
		encoding=IBM037 encoding=no-such encoding=UTF-8//IGNORE; do
		run 2 flamegraph "--$option" in
		assert_has err "--${option%%=*}: "
	done
	run 1 flamegraph --nameattr absent in
	echo 'a 0' >in
	run 1 flamegraph -o graph.svg in
	[ ! -e graph.svg ] || fail "a graph of nothing was left"
}

test_a_very_deep_stack() {
	echo "$(seq -s ';' -f 'f%g' 50000) 1" >in
	ulimit -s 256
	draw --reverse --sort width
	assert_eq "$(wc -l <frames)" 50001
}

# 5,000 callees of 0.118 pixels, in pairs with gaps between, and one of 295.
test_the_narrowest_frames_of_a_large_graph_share_paths() {
	seq 10000 14999 | awk '{ print "c" int($1 / 2) ";f" $1, 1 } $1 % 2 { print "c" int($1 / 2), 1 }
		END { print "wide 2500" }' >in
	printf 'f10007\thref=there\n' >attrs
	run 0 flamegraph --nameattr attrs in
	assert_eq "$(grep -ac '<title>c[0-9]* (3 samples' out)" 2500
	assert_eq "$(grep -ao '<title>f[0-9]* ' out | xargs)" '<title>f10007'
	# The outlines cover the row's 590 pixels, less the link's, and lie within the callers.
	sed -n '/^<g id="slivers">/,$p' out | grep -o 'M[^z]*' >outlines
	assert_between "$(awk -F '[hv]' '{ sum += $2 } END { print sum }' outlines)" 585 602
	assert_eq "$(awk -F '[M hvH]' '$2 < 10 || $2 + $4 > 895.01 { print } END { print $5 }' outlines)" 15
	run 0 flamegraph --minwidth 0.1 in
	assert_eq "$(grep -ac '<title>f[0-9]* (1 sample' out)" 5000
	assert_lacks out '<g id="slivers"'
}

run_tests
