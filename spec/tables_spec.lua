local gb = require "gibbous"
local h = require "spec.support.helpers"

local NAN = h.NAN
local CLEAN = { { 1.5, -2, 1234.25 }, { 0.25, 40, 6 }, { 7, 8.125, 9 } }
local BODY = "1.5,-2,1234.25\n0.25,40,6\n7,8.125,9\n"
local EUROPEAN = BODY:gsub(",", ";"):gsub("%.", ",")

local function utf16(text, order)
  return (
    text:gsub(utf8.charpattern, function(c)
      return string.pack(order .. "I2", utf8.codepoint(c))
    end)
  )
end

local function each_line(text, replacement)
  return (text:gsub("[^\n]+", replacement))
end

describe("a table of text", function()
  local path = h.temporary_folder()

  local function load(bytes, options)
    local all = { info = true, device = "cpu" }
    for key, value in pairs(options or {}) do
      all[key] = value
    end
    return gb.load(h.write(path "t.csv", bytes), all)
  end

  local function reads(expected, bytes, options)
    local x, info = load(bytes, options)
    assert.same({ #expected, #expected[1] }, x:shape())
    h.close(expected, x)
    if h.gpu and not options then
      h.close(expected, gb.load(path "t.csv", { device = h.gpu }))
    end
    return info
  end

  describe("reads like the clean file when it has", function()
    local function numbered(format)
      local n = -1
      return each_line(BODY, function(line)
        n = n + 1
        return format:format(n) .. line
      end)
    end
    local named = {
      ["a header"] = "a,b,c\n" .. BODY,
      ["a byte-order mark, CRLF and no last newline"] = ("\u{feff}a,b,c\n" .. BODY)
        :gsub("\n", "\r\n")
        :sub(1, -3),
      ["CR line ends"] = ("a,b,c\n" .. BODY):gsub("\n", "\r"),
      ["semicolons and decimal commas"] = "a;b;c\n" .. EUROPEAN,
      ["semicolons and decimal points"] = ("a,b,c\n" .. BODY):gsub(",", ";"),
      ["tabs"] = ("a,b,c\n" .. BODY):gsub(",", "\t"),
      ["tabs and decimal commas"] = ("a;b;c\n" .. EUROPEAN):gsub(";", "\t"),
      ["bars"] = ("a,b,c\n" .. BODY):gsub(",", " | "),
      ["aligned spaces"] = each_line(("a,b,c\n" .. BODY):gsub(",", "   "), "  %0 "),
      ["spaces and decimal commas"] = ("a;b;c\n" .. EUROPEAN):gsub(";", " "),
      ["spaces and tabs mixed"] = "a b\tc\n1.5 -2\t1234.25\n0.25 40\t6\n7 8.125\t9\n",
      ["spaces after commas"] = ("a,b,c\n" .. BODY):gsub(",", ", "),
      ["every cell quoted"] = ("a,b,c\n" .. BODY):gsub("[^,\n]+", '"%0"'),
      ["quoted decimal commas"] = ("a;b;c\n" .. EUROPEAN):gsub("[^;\n]*,[^;\n]*", '"%0"'):gsub(";", ","),
      ["blank rows"] = "\n\na,b,c\n\n" .. each_line(BODY, "%0\n,,\n  "),
      ["a title"] = "Results of run 7\na,b,c\n" .. BODY,
      ["a title with commas"] = "Results, May, 2024\n\na;b;c\n" .. EUROPEAN,
      ["a title with quotes"] = 'Results of "run 7"\na,b,c\n' .. BODY,
      ["titles padded by a spreadsheet"] = "Results,,\nSecond try,,\n,,\na,b,c\n" .. BODY,
      ["an instrument's preamble"] = "Model,XR 200\nRate,100\nGain,2\n[Data]\na,b,c\n" .. BODY,
      ["a sep= line"] = "sep=;\r\na;b;c\n" .. EUROPEAN,
      ["an unusual sep= line"] = '"sep=^"\n' .. ("a,b,c\n" .. BODY):gsub(",", "^"),
      ["trailing separators"] = each_line("a,b,c\n" .. BODY, "%0,"),
      ["trailing separators after the header only"] = "a,b,c,\n" .. BODY,
      ["trailing separators after the rows only"] = "a,b,c\n" .. each_line(BODY, "%0,,"),
      ["empty columns on both sides"] = each_line("Results,,\na,b,c\n" .. BODY, ",,%0,,"),
      ["comments"] = '# one, "two, three\n#made today\na,b,c\n' .. each_line(BODY, "%0\n# 1,2,3\n#note"),
      ["NumPy's commented header"] = "# made today\n# a b c\n" .. BODY:gsub(",", " "),
      ["a header after #"] = "#a,b,c\n" .. BODY,
      ["the index of pandas"] = ",a,b,c\n" .. numbered "%d,",
      ["the row names of R's write.csv"] = '"","a","b","c"\n' .. numbered '"car %d",',
      ["the row names of R's write.table"] = '"a" "b" "c"\n' .. numbered('"%d",'):gsub(",", " "),
      ["other spellings of numbers"] = "a,b,c\n+1.50,\u{2212}2,1.23425E3\n.25,4.0D+01,6.\n007,8125e-3,9\n",
    }
    for name, bytes in pairs(named) do
      it(name, function()
        assert.same({ names = { "a", "b", "c" }, categories = {} }, reads(CLEAN, bytes))
      end)
    end

    for name, bytes in pairs {
      ["no header"] = BODY,
      ["no header, and decimal commas"] = EUROPEAN,
      ["a title and no header"] = "Results\n" .. BODY,
      ["scikit-learn's title as wide as the table"] = "3,setosa,virginica\n" .. BODY,
      ["scikit-learn's title of another width"] = "3,2,class_0,class_1\n" .. BODY,
      ["no header, and trailing separators"] = each_line(BODY, "%0,"),
    } do
      it(name, function()
        assert.same({ "column1", "column2", "column3" }, reads(CLEAN, bytes).names)
      end)
    end
  end)

  describe("names the line, the cause and an option that then works, when it has", function()
    local function with_row(row)
      return "a,b,c\n1.5,-2," .. row .. "\n0.25,40,6\n7,8.125,9\n"
    end
    for name, case in pairs {
      ["UTF-16"] = {
        utf16("\u{feff}a,b,c\r\n" .. BODY, "<"):gsub(",", "\t"),
        "line 1 is not UTF-8",
        'encoding = "utf-16"',
      },
      ["UTF-16 with no mark"] = { utf16(BODY, "<"), "line 1 holds a zero byte", 'encoding = "utf-16le"' },
      ["Windows-1252"] = { "Run\na,\xb0C,c\n" .. BODY, "line 2 is not UTF-8", 'encoding = "windows-1252"' },
      ["commas between thousands"] = { with_row '"1,234.25"', 'line 2, column 3 ("c")', 'thousands = ","' },
      ["points between thousands"] = { EUROPEAN:gsub("1234", "1.234"), "line 1, column 3", 'thousands = "."' },
      ["narrow spaces between thousands"] = {
        EUROPEAN:gsub("1234", "1\u{202f}234"),
        "line 1",
        'thousands = " "',
      },
      ["apostrophes between thousands"] = { with_row "1'234.25", "line 2, column 3", [[thousands = "'"]] },
      ["a line of units"] = {
        "a,b,c\ns,m,kg\n" .. BODY,
        'line 2, column 1 ("a") holds the text "s"',
        "skip = {2}",
      },
      ["a title as wide as the header"] = { "Run,May,Lab\na,b,c\n" .. BODY, "line 2, column 1", "skip = 1" },
      ["a padded preamble"] = { "Rate,100,\na,b,c\n" .. BODY, "line 1 may be a header", "skip = 1" },
      ["a line of totals"] = {
        BODY .. "Total,46,1249\n",
        'line 4, column 1 holds the text "Total"',
        "skip = {4}",
      },
      ["a footer"] = { BODY .. "End of data\n", "line 4 has 1 cell, and the table has 3", "skip = {4}" },
      ["a row that is too long"] = { BODY .. "1,2,3,4\n", "line 4 has 4 cells", "skip = {4}" },
      ["a first row that is too short"] = {
        "1,2\n" .. BODY,
        "line 1 has 2 cells, and line 2 has 3",
        "skip = 1",
      },
      ["a header that is too short"] = { "a,b\n" .. BODY, "line 1 has 2 cells", "skip = 1" },
      ["a cell too narrow for its number"] = { BODY .. "####,2,3\n", "line 4, column 1", "skip = {4}" },
      ["a row commented out"] = { BODY .. "#1,2,3\n", 'line 4, column 1 holds the text "#1"', "skip = {4}" },
      ["another table above it"] = { "x,y\n1,2\na,b,c\n" .. BODY, "line 2 looks like data", "skip = 2" },
      ["a stray quote"] = { BODY .. '1,2,5" disk\n', "line 4 has a quote out of place", "skip = {4}" },
      ["a stray quote in its first row"] = { '1,2,5" disk\n' .. BODY, "line 1 has a quote", "skip = {1}" },
      ["an open quote"] = { '1,2,"3\n' .. BODY, "line 1 opens a quote that is never closed", "skip = {1}" },
      ["numbers in its header"] = { "id,1,2\n" .. BODY, "line 1 may be a header or data", "header = true" },
      ["years as its header"] = {
        "1990,2000,2010\n" .. BODY,
        "line 1 may be a header or data",
        "header = true",
      },
    } do
      it(name, function()
        h.fails(case[2], load, case[1])
        h.fails("{" .. case[3] .. "}", load, case[1])
        reads(CLEAN, case[1], _G.load("return {" .. case[3] .. "}")())
      end)
    end
  end)

  it("never takes a decimal mark on trust where it may separate thousands", function()
    h.fails('line 2, column 1 ("a") holds a number like 1,234', load, 'a,b\n"1,234",5\n"12,500",6\n')
    reads({ { 1234, 5 }, { 12500, 6 } }, 'a,b\n"1,234",5\n"12,500",6\n', { thousands = "," })
    reads({ { 1.234, 5 }, { 12.5, 6 } }, 'a,b\n"1,234",5\n"12,500",6\n', { decimal = "," })
    h.fails('{decimal = "."} or {thousands = "."}', load, "a;b\n1.234;5\n12.500;6\n")
    h.fails(
      'line 2, column 1 holds "1.234", and line 1, column 2 has a number with ","',
      load,
      "1;2,5\n1.234;6\n"
    )
    reads({ { 1234567, 1234567.5 } }, "1,234,567\t12,34,567.5\n", { thousands = "," })
    h.fails('holds "1,5", a number with another decimal mark', load, "1,234\t2\n1,5\t2\n", { thousands = "," })
    h.fails("line 1 has 2 cells, and line 2 has 4", load, "a,b\n1,5,2,5\n3,5,4,5\n")
  end)

  it("may have one column, one row or none", function()
    assert.same({ "Body mass" }, reads({ { 1.5 }, { NAN }, { 3 } }, 'Body mass\n1.5\n""\n\n3\n').names)
    h.fails('{decimal = ","}', load, "mass\n1,5\n2,25\n")
    h.fails('{decimal = ","}', load, "mass\n1,5\n2\n3\n")
    reads({ { 1.5 }, { 2.25 } }, "mass\n1,5\n2,25\n", { decimal = "," })
    assert.same({ "value" }, reads({ { 1.5 }, { 3 } }, ",value\n0,1.5\n1,3\n").names)
    reads({ { 1, 2, 3 } }, "1,2,3")
    reads({ { 42 } }, "42")
    assert.same({ 0, 3 }, load("a,b,c\n"):shape())
    h.fails("it holds no rows", load, "")
    h.fails("it holds no rows", load, "\n# nothing\n,,\n")
    h.fails("after the lines that skip leaves out", load, BODY, { skip = 3 })
  end)

  it("asks about a first line that could be either", function()
    for _, bytes in ipairs { "0,1,2\n0.5,0.25,0.75\n", "red\ngreen\nblue\n", "1,?,3\n4,5,6\n", "?,?\n1,2\n" } do
      h.fails("line 1 may be a header or data", load, bytes)
      assert.equal(select(2, bytes:gsub("\n", "")) - 1, #load(bytes, { header = true }))
    end
    h.fails("line 1 may be a header", load, "id,400,402,404,406,408,410,412,414\nx,1,5,2,6,3,7,1,1\n")
    h.fails("line 1 may be a title or data", load, "x,,\ny,1,2\nz,3,4\n")
    reads({ { 1, NAN, NAN }, { 2, 1, 2 } }, "x,,\ny,1,2\n", { header = false })
    reads({ { 0, 1, 2 }, { 3, 4, 5 } }, "0,1,2\n3,4,5\n")
    assert.same({ "0", "1" }, reads({ { 5, 6 }, { 7, 9 } }, ",0,1\n0,5,6\n1,7,9\n").names)
    reads({ { 0.5, 6 }, { 1.5, 9 } }, ",a\n0.5,6\n1.5,9\n")
  end)

  it("loses no first row to a header or a title", function()
    reads({ { 1.5, 2.5 }, { 3, 4.5 } }, '"1,5","2,5"\n3,"4,5"\n')
    reads({ { 1, 2 }, { 3, NAN } }, '"1","2"\n"3",\n')
    reads({ { 1 }, { 2 } }, "#aaa\n#bbb\n#ccc\n", { header = true })
    for _, bytes in ipairs { "x,?\ny,1\n", "x,n.d.\nx,1\n", '"Smith, J"\nJones\n' } do
      h.fails("line 1 may be a header or data", load, bytes)
    end
    h.fails("line 1 has 3 cells, and line 2 has 2", load, "Body mass Height\n1 2\n3 4\n", { header = true })
    h.fails("row names, pass {header = true}", load, "a b\n1 5 6\n2 7 8\n")
    assert.same({ "a", "b" }, reads({ { 5, 6 }, { 7, 8 } }, "a b\n1 5 6\n2 7 8\n", { header = true }).names)
    assert.same({ "25%", "75%" }, reads({ { 1, 2 } }, "25%,75%\n1,2\n").names)
    reads({ { 1, 5 }, { 2, 6 } }, "name,n\na,5\nb,6\n", { thousands = "," })
  end)

  it("has NaN for missing cells", function()
    local bytes = 'a,b,c\n1,,NA\n#N/A,"",nan\nInf,-infinity,NULL\n'
    reads({ { 1, NAN, NAN }, { NAN, NAN, NAN }, { h.INF, -h.INF, NAN } }, bytes)
    h.fails('{missing = "?"}', load, "1,2\n3,?\n")
    reads({ { 1, NAN }, { NAN, 4 } }, "1,?\n-999.0,4\n", { missing = { "?", -999 } })
    reads({ { 1, NAN, 3 }, { 4, NAN, 6 } }, "1\t\t3\n4\t\t6\n")
    reads({ { NAN, 2 }, { 3, NAN } }, ",2\n3,\n")
  end)

  it("numbers text by its sorted categories", function()
    local info = reads(
      { { 3, 1, 2 }, { 1, 2, 1 }, { NAN, 3, 3 }, { 2, 4, 1 } },
      'name,x,day\n"c, ""d""\r\ne",1,2024-02-01\n#FF0000,2,2024-01-15\nNA,3,2024-11-30\n b 1 ,4,2024-01-15\n'
    )
    assert.same({ "#FF0000", "b 1", 'c, "d"\r\ne' }, info.categories.name)
    assert.same({ "2024-01-15", "2024-02-01", "2024-11-30" }, info.categories.day)
    assert.same(
      { column2 = { "a;b", "c;d" } },
      reads({ { 1, 2, 5 }, { 2, 1, 6 } }, "1,c;d,5\n2,a;b,6\n").categories
    )
    reads({ { 1, 5 }, { 2, 6 } }, "name,x\nSample 1 a,5\nSample 2 b,6\n")
    reads({ { 1, 1.5 }, { 2, 2.5 } }, "name x\na 1,5\nb 2,5\n")
    reads({ { 2 }, { 1 }, { 2 } }, "New York\nLos Angeles\nNew York\n")
    reads({ { 1, 1, 2, 1 }, { 2, 2, 1, 2 } }, "age,class,flag,x\n18-25,1st,TRUE,1\n65+,2nd,FALSE,2\n")
    h.fails('line 3, column 1 ("id") holds the text "A7", and line 2 a number', load, "id,x\n12,1\nA7,2\n")
    assert.same(
      { "12", "A7" },
      reads({ { 1, 1 }, { 2, 2 } }, "id,x\n12,1\nA7,2\n", { text = "id" }).categories.id
    )
  end)

  it("never numbers quantities as categories unasked", function()
    for cell, cause in pairs {
      ["15/01/2024"] = "a date",
      ["1/5/24 9:30"] = "a date",
      ["15.01.2024"] = "a date",
      ["5-Jan-24"] = "a date",
      ["January 5, 2024"] = "a date",
      ["9:30"] = "a date",
      ["10:30 PM"] = "a date",
      ["12%"] = "other signs",
      ["$.50"] = "other signs",
      ["<0.5"] = "other signs",
      ["45-"] = "other signs",
      ["1.5e-3 V"] = "other signs",
      ["-$1,200.50"] = "other signs",
      ["12,50 \u{20ac}"] = "other signs",
      ["(300)"] = "other signs",
      ["5 kg"] = "other signs",
      ["21.5\u{b0}C"] = "other signs",
      ["1,234,567"] = "thousands",
    } do
      local bytes = ('v,x\n"%s",1\n"%s",2\n'):format(cell, cell)
      h.fails(('line 2, column 1 ("v") holds text such as "%s"'):format(cell), load, bytes)
      h.fails(cause, load, bytes)
      reads({ { 1 }, { 2 } }, bytes, { columns = "x" })
      reads({ { 1, 1 }, { 1, 2 } }, bytes, { text = { 1 } })
      h.fails("line 1, column 1", load, bytes:sub(5))
    end
  end)

  it("gives the columns that are asked for", function()
    local bytes = ",x,x,x.1,,note\n0,1,2,3,4,7\n1,5,6,7,8,bad\n"
    local info = reads(
      { { 3, 0, 2, 4, 1 }, { 7, 1, 6, 8, 5 } },
      bytes,
      { columns = { "x.1", 1, "x.2", -2, 2 } }
    )
    assert.same({ "x.1", "column1", "x.2", "column5", "x" }, info.names)
    h.fails('several columns are called "x"', load, bytes, { columns = "x" })
    h.fails('no column called "y", only "column1", "x", "x.2"', load, bytes, { columns = { "y" } })
    h.fails("a name or a position in 1..6, got 7", load, bytes, { columns = { 7 } })
    h.fails("at least one column", load, bytes, { columns = {} })
  end)

  it("is read straight into any type that holds it", function()
    local bytes = "id,kind\n9007199254740993,b\n-9223372036854775808,a\n2.0,c\n"
    assert.same({ { (1 << 53) + 1, 2 }, { math.mininteger, 1 }, { 2, 3 } }, load(bytes, h.I64):totable())
    assert.same({ { true, false } }, load("1,0", { dtype = "bool" }):totable())
    assert.same({ { h.to_float32(0.1), 2 }, { 3, 1 } }, load("0.1,b\n3,a", { dtype = "float32" }):totable())
    h.fails(
      'line 2, column 1 ("id") holds "9007199254740993", and int32 cannot',
      load,
      bytes,
      { dtype = "int32" }
    )
    h.fails("int64 cannot hold that", load, "9223372036854775808", h.I64)
    h.fails("int64 cannot hold that", load, "1.5", h.I64)
    h.fails("uint8 cannot hold a missing value", load, "1,NA", { dtype = "uint8" })
  end)

  it("rounds every number as strtod does", function()
    local cells =
      { "9007199254740993", "1e23", "4.9e-324", "1.7976931348623157e308", "1e400", "1e-400", "0e999" }
    for i = 1, 6000 do
      local x = (math.random() - 0.5) * 10.0 ^ math.random(-30, 30)
      cells[#cells + 1] = (i % 2 == 0 and "%%.%de" or "%%.%df"):format(math.random(1, 24)):format(x)
    end
    local expected = h.list(#cells, function(i)
      return { tonumber(cells[i]) + 0.0 }
    end)
    reads(expected, table.concat(cells, "\n"))
  end)

  it("may be far longer than the sample and the buffers", function()
    local function label(i)
      return ("\u{e9}%05d"):format(i * 7919 % 5000)
    end
    local bytes = "n;text;x\r\n"
      .. table.concat(h.list(30000, function(i)
        return ('%d;"%s";%d,5\r\n'):format(i, label(i), i % 7)
      end))
    local expected = h.list(30000, function(i)
      return { i, i * 7919 % 5000 + 1, i % 7 + 0.5 }
    end)
    assert.equal("\u{e9}04999", reads(expected, bytes).categories.text[5000])
    reads(expected, utf16("\u{feff}" .. bytes, ">"), { encoding = "utf-16" })
    h.fails("line 30002, column 3", load, bytes .. "1;a;oops\r\n")
    h.fails("line 30002 is not UTF-8", load, bytes .. "1;\xe9;2\r\n")
    h.shell("gzip -c " .. h.write(path "long.csv", bytes) .. " >" .. path "LONG.CSV.GZ")
    h.close(expected, gb.load(path "LONG.CSV.GZ"))
    h.fails("truncated", gb.load, h.write(path "cut.csv.gz", h.read(path "LONG.CSV.GZ"):sub(1, -2000)))
    assert.same({ 20, 50000 }, load((("1.5,"):rep(49999) .. "2\n"):rep(20)):shape())
  end)

  it("is refused past the limits, and when it is no text", function()
    h.fails(
      "line 2 has more than 2097152 cells",
      load,
      "1,2\n" .. ("1,"):rep(1 << 21) .. "1\n",
      { separator = "," }
    )
    h.fails("a line has at most 64 MiB, and line 1 has more", load, ("1"):rep((64 << 20) + 1))
    h.fails("it is a spreadsheet", load, "PK\3\4\20\0")
    h.fails("book.xlsx is a spreadsheet", gb.load, "book.xlsx")
  end)

  it("refuses bad options", function()
    for message, options in pairs {
      ["separator must be one character"] = { separator = "ab" },
      ["decimal must be"] = { decimal = ";" },
      ["thousands must be another mark"] = { decimal = ",", thousands = "," },
      ["skip must be at least 0"] = { skip = -1 },
      ["header must be true or false"] = { header = 1 },
      ["columns must be a list"] = { columns = { x = 1 } },
      ["encoding must be a name"] = { encoding = "klingon" },
      ["dtype must be"] = { dtype = "double" },
      ["mmap"] = { mmap = true },
    } do
      h.fails(message, load, BODY, options)
    end
  end)
end)

h.each_device("saved tables", function(device)
  local path = h.temporary_folder()

  local function saved(x, options, name)
    gb.save(path(name or "t.csv"), x, options)
    return h.read(path(name or "t.csv"))
  end

  it("are plain text", function()
    local x = gb.tensor { { 0.1, 2 }, { NAN, -h.INF } }
    assert.equal("0.1,2.0\nNaN,-Inf\n", saved(x))
    assert.equal("0.1\tNaN\n2.0\t-Inf\n", saved(x:t(), nil, "t.tsv"))
    assert.equal("0.1 2.0\nNaN -Inf\n", saved(x, nil, "t.txt"))
    assert.equal('"a";"b ""c"""\n0,1;2,0\nNaN;-Inf\n', saved(x, { names = { "a", 'b "c"' }, decimal = "," }))
    assert.equal("1\n0\n", saved(gb.tensor({ 1, 0 }):to "bool"))
  end)

  it("load back to the bit, on the default device", function()
    for _, name in ipairs { "t.csv", "t.tsv", "t.txt", "t.csv.gz" } do
      for _, x in ipairs {
        gb.randn(40, 3, h.F64):mul(20):exp(),
        gb.randn(40, 1):mul(10):exp(),
        gb.tensor({ { math.maxinteger, math.mininteger } }, h.I64),
      } do
        gb.save(path(name), x)
        local y, surplus = gb.load(path(name), { dtype = x:dtype() })
        assert.same({ x:totable(), device }, { y:totable(), y:device(), surplus })
      end
    end
    assert.equal("float64", gb.load(path "t.csv"):dtype())
    assert.equal("\31\139", h.read(path "t.csv.gz"):sub(1, 2))
  end)

  it("keep names and categories", function()
    local x = gb.tensor { { 1, 2, 0.5 }, { 2, NAN, 7 }, { 3, 1, 8 } }
    for _, names in ipairs { { "1990", "2000", "NA" }, { "# n", "a, b\nc", "-log p" } } do
      local info = { names = names, categories = { [names[2]] = { "=x", "y z" } } }
      for _, name in ipairs { "t.csv", "t.txt" } do
        gb.save(path(name), x, info)
        local y, read = gb.load(path(name), { info = true })
        h.close(x, y)
        assert.same(info, read)
      end
    end
  end)

  it("hold no text that a spreadsheet would run", function()
    local names = { "=1+1", "+a", "-b", "@c", " =d", "e;=f", "\t=g", "h-i" }
    assert.equal(
      [["'=1+1","'+a","'-b","'@c","' =d","e;'=f","]] .. "\t" .. [['=g","h-i"]] .. "\n",
      saved(gb.ones(0, 8), { names = names })
    )
    assert.equal('"a"\n"\'=b"\n', saved(gb.ones(1), { names = { "a" }, categories = { a = { "=b" } } }))
  end)

  it("are left whole when saving fails", function()
    local before = saved(gb.ones(2))
    local info = { names = { "a" }, categories = { a = { "x" } } }
    h.fails("codes in 1..1, got 2 in row 2", saved, gb.tensor { 1, 2 }, info)
    h.fails("one name for each of the 2 columns, got 1", saved, gb.ones(2, 2), info)
    h.fails("a vector, or a matrix", saved, gb.ones(2, 2, 2))
    h.fails("another mark than decimal", saved, gb.ones(2), { decimal = ",", separator = "," })
    assert.equal(before, h.read(path "t.csv"))
    assert.is_nil(h.shell("ls -A " .. path ""):find "part")
  end)
end)
