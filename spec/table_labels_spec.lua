-- Labels, IDs and rows that a table's reader could take for something else.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local NAN = h.NAN

h.each_device("a table", function()
  local path = h.temporary_folder()
  local warnings

  local function load(bytes, options)
    warnings = {}
    local all = {
      info = true,
      on_warning = function(message)
        table.insert(warnings, message)
      end,
    }
    for key, value in pairs(options or {}) do
      all[key] = value
    end
    return gb.load(h.write(path "t.csv", bytes), all)
  end

  -- A column's cells: labels, numbers, and false where one is missing.
  local function column(position, bytes, options)
    local x, info = load(bytes, options)
    local labels = info.categories[info.names[position]]
    return h.list(#x, function(i)
      local value = x[{ i, position }]
      return value == value and (labels and labels[value] or value)
    end)
  end

  local function saved(x, info)
    gb.save(path "saved.csv", x, info)
    return h.read(path "saved.csv")
  end

  local function warns(text)
    assert.equal(1, #warnings)
    assert.truthy(warnings[1]:find(text, 1, true), warnings[1])
  end

  describe("with long whole numbers", function()
    it("keeps apart those that float64 would make equal, through a save too", function()
      for _, ids in ipairs {
        { "9007199254740993", "9007199254740992" },
        { "7", "-1234567890123456789", "-1234567890123456788", "7" },
        { "89014103211118510720", "89014103211118510721", "12" },
      } do
        local rows = table.concat(ids, ",1.5\n") .. ",1.5\n"
        assert.same(ids, column(1, "id,x\n" .. rows))
        warns "column 1 has whole numbers that float64 cannot tell apart"
        assert.equal('"id","x"\n' .. rows, saved(load("id,x\n" .. rows)))
        assert.same(ids, column(1, "id,x\n" .. rows, { text = 1 }))
        assert.same({}, warnings)
      end
    end)

    it("finds them far below the rows that show the layout", function()
      local ids = column(1, "id\n" .. ("5\n"):rep(3000) .. "NA\n9007199254740993\n9007199254740992\n")
      assert.same({ "5", false, "9007199254740993", "9007199254740992" }, { table.unpack(ids, 3000) })
    end)

    it("leaves as numbers those that stay different, and saves all their digits", function()
      local bytes = '"ns"\n1700000000123456789\n12\nNaN\n1700000001123456789\n'
      local x, info = load(bytes)
      h.close({ 1700000000123456789.0, 12, NAN, 1700000001123456789.0 }, x)
      assert.same({ {}, {} }, { info.categories, warnings })
      assert.equal(bytes, saved(x, info))
      assert.equal('"ns"\n1700000001123456789\n12\n', saved(x[gb.tensor { 4, 2 }], info))
      h.fails("a string of digits", saved, x, { names = { "ns" }, exact = { ns = { "=1" } } })
    end)

    it("only rounds measurements, and what float32 is asked to hold", function()
      local pair = "x\n9007199254740993\n9007199254740992\n"
      assert.same({ 2 ^ 53, 2 ^ 53, 0.5 }, column(1, pair .. "0.5\n"))
      assert.same({ 2 ^ 53, 2 ^ 53, 6e23 }, column(1, pair .. "6e23\n"))
      assert.same({ 2 ^ 53, 2 ^ 53 }, column(1, pair, { dtype = "float32" }))
      assert.same({ names = { "x" }, categories = {} }, select(2, load "x\n100000000000000000000\n"))
    end)

    it("reads them exactly as int64, and as a marker of missing cells", function()
      local odd = (1 << 53) + 1
      assert.same({ odd, odd - 1 }, column(1, "x\n9007199254740993\n9007199254740992\n", h.I64))
      h.fails("int64 cannot hold that", load, "x\n9007199254740993.0\n", h.I64)
      assert.same({ false, 2 ^ 53 }, column(1, "x\n9007199254740993\n9007199254740992\n", { missing = odd }))
    end)
  end)

  describe("with the label NA", function()
    local COUNTRIES = "country,x\nBW,1\nNA,2\nZA,NA\n,4\n"

    it("has it in a column that is read as text", function()
      assert.same({ "BW", "NA", "ZA", false }, column(1, COUNTRIES, { text = "country" }))
      assert.same({ 1, 2, false, 4 }, column(2, COUNTRIES, { text = "country" }))
      assert.same({ "null", "nan", "a" }, column(1, "word,n\nnull,1\nnan,2\na,3\n", { text = 1 }))
    end)

    it("has it after a save, beside missing cells", function()
      local bytes = saved(load(COUNTRIES, { text = "country" }))
      assert.same({ "BW", "NA", "ZA", false }, column(1, bytes))
      assert.same({ "BW", "NA", "ZA", false }, column(1, bytes, { text = 1 }))
    end)

    it("has a missing cell where the file or the options mean one", function()
      assert.same({ "BW", false, "ZA", false }, column(1, COUNTRIES))
      assert.same({ "BW", false, "ZA", false }, column(1, COUNTRIES, { text = 1, missing = "NA" }))
      assert.same({ "a", false }, column(1, '"k","x"\n"a",1\nNA,2\n', { text = 1 }))
      assert.same({ "7", false }, column(1, "k,x\n7,1\nNA,2\n", { text = 1 }))
      assert.same({ "a", false }, column(1, '"k","x"\n"a","1"\n"NA","2"\n'))
      assert.same({ false, 2 }, column(2, 'k,x\na,"NA"\nb,2\n'))
    end)
  end)

  it("takes quoted numbers for labels only beside bare labels, or with leading zeros", function()
    assert.same({ "12", "A7" }, column(1, '"k","x"\n"12",1\nA7,2\n'))
    assert.same({ "02134", "90210" }, column(1, '"k","x"\n"02134",1\n"90210",2\n'))
    assert.same({ 4, 8 }, column(1, '"k","x"\n"4",1\n"8",2\n'))
    assert.same({ 7, 8 }, column(1, '"k","x"\n"007","1"\n"008","2"\n'))
    h.fails('holds the text "n.d."', load, '"k","x"\n"4",1\n"n.d.",2\n')
    h.fails('holds the text "n.d."', load, 'k,x\n"4,5",1\nn.d.,2\n')
  end)

  describe("with labels that start with #", function()
    it("keeps their rows, wherever they are below the header", function()
      for _, separator in ipairs { ",", "\t", " ", ";" } do
        local bytes = ('piece,n\n##ing,1\nplay,2\n###,3\n#tag,4\n##s,"5"\n'):gsub(",", separator)
        assert.same({ "##ing", "play", "###", "#tag", "##s" }, column(1, (bytes:gsub("### ", '"###" '))))
        assert.same({}, warnings)
      end
      assert.same({ "##a", "##b" }, column(1, "piece,n\n##a,1\n##b,2\n"))
      assert.same({ "a", "##b", "c" }, column(1, "a 0.5 1\n##b 0.25 2\nc 1.5 3\n"))
      assert.same({ "##a", "b" }, column(1, "##a,1\nb,2\n", { header = false }))
      assert.same({ "1", "##2" }, column(1, "piece,n\n1,5\n##2,6\n", { text = 1 }))
    end)

    it("still leaves out comments", function()
      local bytes = '##made,2024\nk,n\n##see "above\na,1\n##one,two\n## b\n##x,1,2\nc,2\n'
      assert.same({ "a", "c" }, column(1, bytes))
      assert.same({ 1, 5 }, column(1, "x,y\n1,2\n##3,4\n5,6\n"))
      assert.same({}, warnings)
    end)

    it("warns of a comment that could be a row", function()
      assert.same({ "a", "c" }, column(1, "k,n\na,1\n# of legs,4\nc,2\n"))
      warns 'line 3 is left out as a comment, but has the cells of a row; quote "# of legs"'
      assert.same({ "b", "c" }, column(1, "##a,1\nb,2\nc,3\n"))
      warns "{skip = {1}}"
    end)
  end)

  describe("with a row of totals", function()
    local SALES = "shop,n,sales\na,1,2.5\nb,4,\nc,2,7.25\n"

    it("warns, and names the line to skip", function()
      for _, row in ipairs { "Total,7,9.75", "Grand total,2.33,9.8", "TOTAL,,9.75", "Summe,7,9.75" } do
        assert.equal(4, #load(SALES .. row .. "\n\n"))
        warns "line 5 holds the sums of other rows, and was read as data; if it is a row of totals, pass {skip = {5}}"
        assert.equal(3, #load(SALES .. row, { skip = { 5 } }))
        assert.same({}, warnings)
      end
    end)

    it("finds it first, above a row of means, and by a label that is not read", function()
      load "shop,n\nTotal,5\na,1\nb,4\n"
      warns "{skip = {2}}"
      load(SALES .. "Total,7,9.75\nMean,2.33,4.9\n")
      warns "{skip = {5}}"
      load(SALES .. "Total,7,9.75\n", { columns = "n", dtype = "int32" })
      warns "{skip = {5}}"
      load ",n\n0,1\n1,4\nAll,5\n"
      warns "{skip = {4}}"
    end)

    it("is silent about other rows", function()
      for _, bytes in ipairs { SALES .. "Total,3,4\n", SALES .. "d,7,1\n", "k,x,y\na,1,2\nb,2,4\nc,3,6\n" } do
        load(bytes)
        assert.same({}, warnings)
      end
    end)

    it("warns on standard error unless told otherwise #process", function()
      local code = ("gb.load(%q)"):format(h.write(path "t.csv", SALES .. "Total,7,9.75\n"))
      local output, status = h.gibbous("-e " .. h.quote(code) .. " >/dev/null")
      assert.equal(0, status)
      assert.matches("^gb.load: warning: .*t.csv: line 5 .*skip", output)
      h.fails("on_warning must be", load, SALES, { on_warning = true })
    end)
  end)

  describe("with one name too few or a mark before its names", function()
    local ROWS = "\n1.71 65 ann\n1.82 80 bob\n"

    it("never gives a column its neighbour's name", function()
      for _, mark in ipairs { "#n", "%", "//", "#Fields:" } do
        h.fails(('line 1 starts with "%s"'):format(mark), load, mark .. " height mass" .. ROWS)
        h.close({ 1.71, 65, 1 }, load(mark .. " height mass" .. ROWS, { skip = 1 })[1])
      end
      h.fails("line 1 has 2 cells, and line 2 has 3", load, "height mass" .. ROWS, { header = true })
      h.fails("line 1 has 2 cells, and line 2 has 3", load, '"height" "mass"' .. ROWS:gsub("%a+", '"%0"'))
    end)

    it("keeps names that fit", function()
      assert.same({ "x", "y", "who" }, select(2, load("#x y who" .. ROWS)).names)
      assert.same({ "n", "y", "who" }, select(2, load "#n y who\n1 65 ann\n2 80 bob\n").names)
      assert.same({ "n", "y", "who" }, select(2, load("#n y who" .. ROWS, { header = true })).names)
    end)
  end)
end)
