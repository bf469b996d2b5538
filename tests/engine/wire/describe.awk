# Turns tshark's fields, one packet a line under a line of names, into the rows of a ladder.
# Consecutive packets of one message make one row. A row is, with tabs between:
#
#     first ms, last ms, sender (client, server or link), name, detail, QP, PSN, packets, retry, lost,
#     a datagram's source QP, an answer's syndrome
#
# The times count from the first packet, or with -v epoch=1 from 1970.

BEGIN {
    FS = OFS = "\t"
    SERVER_MAC = "02:00:00:00:00:02"
    LOST_MAC = "02:00:00:00:de:ad"
    # The low five bits of an opcode, from 0: the operation, and which part of its message this is.
    split("SEND/first,SEND/middle,SEND/last,SEND/last,SEND/only,SEND/only," \
        "WRITE/first,WRITE/middle,WRITE/last,WRITE/last,WRITE/only,WRITE/only,READ/none," \
        "READ response/first,READ response/middle,READ response/last,READ response/only," \
        "ACK/none,atomic ACK/none,COMPARE-AND-SWAP/none,FETCH-AND-ADD/none,,SEND/last,SEND/only",
        OPERATIONS, ",")
    # From attribute 0x10.
    split("REQ (connect),MRA (wait),REJ (reject),REP (accept),RTU (ready),DREQ (disconnect)," \
        "DREP (disconnected),SIDR REQ (look up),SIDR REP (answer)", CM_MESSAGES, ",")
    split("PSN sequence error,invalid request,remote access error,remote operation error", NAKS, ",")
    split("655.36 0.01 0.02 0.03 0.04 0.06 0.08 0.12 0.16 0.24 0.32 0.48 0.64 0.96 1.28 1.92 2.56 " \
        "3.84 5.12 7.68 10.24 15.36 20.48 30.72 40.96 61.44 81.92 122.88 163.84 245.76 327.68 491.52",
        RNR_MS, " ")
    for (i = 32; i < 127; i++)
        CHARACTER[sprintf("%02x", i)] = sprintf("%c", i)
}

function field(name) {
    return $column[name]
}

# tshark prints some numbers in hexadecimal, and which ones depends on its version.
function number(name,    text, value, i) {
    text = field(name)
    if (text !~ /^0x/)
        return text + 0
    for (i = 3; i <= length(text); i++)
        value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
    return value
}

function short_hex(text) {
    sub(/^(0x)?0*/, "", text)
    return "0x" (text == "" ? 0 : text)
}

# Returns the text that these bytes spell, if all of them up to a NUL do, and otherwise "".
function spelled(hex,    text, i, byte) {
    for (i = 1; (byte = substr(hex, i, 2)) in CHARACTER; i += 2)
        text = text CHARACTER[byte]
    return length(text) > 4 && (byte == "" || byte == "00") ? text : ""
}

# Returns the start of a payload, as text or as bytes. A datagram's PSN does not show that it is a
# repeat, so its first bytes are always shown: they are where a program numbers its messages.
function preview(hex,    text, more) {
    if ((text = spelled(hex)) != "")
        return ": \"" substr(text, 1, 24) (length(text) > 24 ? "..." : "") "\""
    if (length(hex) > 16 && field("deth.srcqp") != "") {
        hex = substr(hex, 1, 8)
        more = " ..."
    }
    if (hex == "" || length(hex) > 16)
        return ""
    gsub(/../, " &", hex)
    return ":" hex more
}

# Private data comes padded with zeros, so its length is not known.
function private_data(hex) {
    sub(/(00)+$/, "", hex)
    return hex == "" ? "" : ", data " hex
}

function describe_cm(    attribute) {
    attribute = number("mad.attributeid") - 15
    name = "CM " (attribute in CM_MESSAGES ? CM_MESSAGES[attribute] : "message")
    if (name ~ /^CM REQ/)
        detail = "port " number("cm.req.serviceid.dport") ", retry_cnt " number("cm.req.retrcount") \
            ", rnr_retry " number("cm.req.rnrretrcount") private_data(field("cm.req.ip_cm.private"))
    else if (name ~ /^CM REP/)
        detail = "rnr_retry " number("cm.rep.rnrretrcount") private_data(field("cm.rep.private"))
    else if (name ~ /^CM REJ/)
        detail = "reason " number("cm.rej.reason")
    retry = sent[side, name, field("mad.transactionid")]++
    qp = psn = ""
}

function describe_ack(    syndrome, code) {
    syndrome = number("aeth.syndrome")
    code = syndrome % 32 + 1
    if (int(syndrome / 32) == 1) {
        name = "RNR NAK"
        detail = "(no receive posted: wait " RNR_MS[code] " ms)"
    } else if (syndrome >= 32) {
        name = "NAK"
        detail = "(" (code in NAKS ? NAKS[code] : "code " (code - 1)) ")"
    }
}

function remote_place() {
    return field("reth.va") == "" ? "" : \
        " at " short_hex(field("reth.va")) ", rkey " short_hex(field("reth.r_key"))
}

# Sets bytes and detail for a packet that carries a payload. Its headers come first, and a CRC last.
function describe_payload(    headers) {
    headers = 12 + 8 * (field("deth.srcqp") != "") + 16 * (field("reth.va") != "") + \
        4 * ((field("aeth.syndrome") != "") + (field("immdt") != "") + (field("ieth") != ""))
    bytes = number("udp.length") - 8 - headers - number("bth.padcnt") - 4
    detail = remote_place()
    if (field("deth.srcqp") != "")
        detail = " datagram, qkey " short_hex(field("deth.q_key"))
    if (field("immdt") != "")
        detail = detail ", imm " short_hex(field("immdt"))
    if (field("ieth") != "")
        detail = detail ", invalidate " short_hex(field("ieth"))
    if (part == "only")
        detail = detail preview(substr(field("udp.payload"), 2 * headers + 1, 2 * bytes))
}

# Counts how often this PSN has been sent before. A READ that resumes in its middle has a PSN that
# so far only a response has carried.
function count_retry(    response) {
    response = name ~ /response|ACK/
    retry = sent[side, qp, response, psn]++
    if (name == "READ response")
        answered[side, psn] = 1
    if (name == "READ" && !retry && ((side == "client" ? "server" : "client"), psn) in answered)
        retry = sent[side, qp, response, psn]++
}

function describe_transport(    opcode, words) {
    opcode = number("bth.opcode")
    if (opcode > 127 || split(OPERATIONS[opcode % 32 + 1], words, "/") != 2) {
        name = "opcode " opcode
        return
    }
    name = words[1]
    part = words[2]
    if (name == "ACK")
        return describe_ack()
    if (part != "none")
        describe_payload()
    else if (name == "READ")
        detail = number("reth.dmalen") " B" remote_place()
    else if (name == "FETCH-AND-ADD")
        detail = field("atomiceth.swapdt") remote_place()
    else if (name == "COMPARE-AND-SWAP")
        detail = field("atomiceth.cmpdt") " to " field("atomiceth.swapdt") remote_place()
    else
        detail = "(it held " field("atomicacketh.origremdt") ")"
    # Only a reliable connection sends anything again.
    if (opcode < 32)
        count_retry()
}

function flush(    starts, ends, size) {
    if (!row["packets"])
        return
    if (row["first"] != "none") {
        starts = row["first"] ~ /first|only/
        ends = row["last"] ~ /last|only/
        size = (starts ? (ends ? "" : "first ") : (ends ? "last " : "next ")) row["bytes"] " B"
    }
    print row["from ms"], row["to ms"], row["side"], row["name"], size row["detail"], row["qp"],
        row["psn"], row["packets"], row["retry"], row["lost"], row["source"], row["syndrome"]
}

# Returns whether this packet carries on the message in the row before.
function continues() {
    return part ~ /middle|last/ && row["last"] ~ /first|middle/ &&
        side == row["side"] && name == row["name"] && qp == row["qp"] && retry == row["retry"] &&
        lost == row["lost"] && psn == (row["psn"] + row["packets"]) % 16777216
}

function add_packet() {
    if (!continues()) {
        flush()
        split("", row)
        row["from ms"] = ms; row["side"] = side; row["name"] = name; row["qp"] = qp
        row["psn"] = psn; row["retry"] = retry; row["lost"] = lost; row["first"] = part
        row["source"] = number("deth.srcqp"); row["syndrome"] = number("aeth.syndrome")
    }
    row["to ms"] = ms; row["last"] = part; row["detail"] = row["detail"] detail
    row["bytes"] += bytes
    row["packets"]++
}

NR == 1 {
    for (i = 1; i <= NF; i++) {
        name = $i
        sub(/^infiniband\./, "", name)
        column[name] = i
    }
    next
}

{
    ms = sprintf("%.3f", field(epoch ? "frame.time_epoch" : "frame.time_relative") * 1000)
    side = field("eth.src") == SERVER_MAC ? "server" : "client"
    lost = field("eth.dst") == LOST_MAC
    qp = number("bth.destqp"); psn = number("bth.psn")
    detail = ""; part = "none"; bytes = retry = 0
    if (field("eth.type") == "0x88b5") {
        side = "link"; qp = psn = ""
        name = field("data.data") == "637574" ? "the link is cut" : "the link is mended"
    } else if (field("bth.opcode") == "") {
        next
    } else if (qp == 1) {
        describe_cm()
    } else {
        describe_transport()
    }
    add_packet()
}

END {
    flush()
}
