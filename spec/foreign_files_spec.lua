-- Files that are no plain table are refused by name, and ordinary ones that only look odd are read.
local gb = require "gibbous"
local h = require "spec.support.helpers"

describe("gb.load", function()
  local path = h.temporary_folder()

  local function load(bytes, options, name)
    return gb.load(h.write(path(name or "t.dat"), bytes), options)
  end

  local function noise(count)
    math.randomseed(1)
    return table.concat(h.list(count, function()
      return string.char(math.random(0, 255))
    end))
  end

  it("names the form that numbers are wrapped in", function()
    for bytes, form in pairs {
      ["0:0.5 1:1.0\n0:0.25 1:2.0\n"] = "index:value",
      ["1 1:0.5 3:1.0\n-1 2:0.25\n1 1:2 2:3 3:4\n"] = "LIBSVM",
      ["1 3:1 11:1\n2 3:1 12:1\n1 4:1 11:1\n"] = "LIBSVM",
      ["2 qid:1 1:0.5 2:1\n0 qid:1 1:0.25 2:3\n"] = "LIBSVM",
      ["y,x\n1,0:0.5\n2,1:0.25\n"] = "index:value",
      ["1 loss=0.5\n2 loss=0.25\n"] = "name=value",
      ["[0.5, 1, 2.5]\n[1.5, 2, 3.5]\n"] = "in brackets",
      ['n,v\n1,"[0.5 1.5]"\n2,"[1. 2.]"\n'] = "in brackets",
      ["n,v\n1,np.float64(0.5)\n2,np.float64(2.0)\n"] = "in brackets",
      ["n,v\n1,tensor(3)\n2,tensor(4)\n"] = "in brackets",
      ["n,v\n1,1.5\u{b1}0.2\n2,2.5 (0.1)\n"] = "uncertainty",
      ["n,v\n1,(1+2j)\n2,(0.5-1e-3j)\n"] = "imaginary",
    } do
      h.fails(form, load, bytes)
    end
    h.close({ 1, 2 }, load("1 3:1 11:1\n2 3:1 12:1\n", { columns = 1 }))
    h.close({ 1, 2, 2, 1 }, load("1 loss=0.5\n2 loss=0.25\n", { text = 2 }))
  end)

  it("takes labels with digits and signs in them for labels", function()
    for _, label in ipairs { "09:30", "02:15.5", "1:2", "chr1:500", "(0, 10]", "[0, 10)", "Fe(3)", "1-2", "5*" } do
      local _, info = load(('n,v\n1,"%s"\n2,"%s"\n'):format(label, label), { info = true })
      assert.same({ label }, info.categories.v)
    end
    h.close({ 1, 1, 1, 2, 2, 2 }, load "1 09:30 10:45\n2 11:00 12:15\n")
  end)

  it("names ARFF, with advice that leads to its rows", function()
    local bytes = "% Plants\n\n@RELATION plants\n@attribute height numeric\n@attribute mass numeric\n"
      .. "@attribute kind {fern,rose,moss}\n\n@data\n1.5,?,rose\n0.25,80,fern\n"
    for _, ending in ipairs { "\n", "\r\n" } do
      h.fails("it is an ARFF file", load, (bytes:gsub("\n", ending)))
      h.fails('{skip = 8} and {missing = "?"}', load, (bytes:gsub("\n", ending)))
    end
    h.close({ 1.5, h.NAN, 2, 0.25, 80, 1 }, load(bytes, { skip = 8, missing = "?" }))
  end)

  it("names other formats, and suggests no encoding for them", function()
    gb.save(path "x.npy", gb.ones(3))
    gb.save(path "x.png", gb.ones(3, 3))
    for bytes, name in pairs {
      ["PAR1\21\4\21" .. noise(200) .. "PAR1"] = "a Parquet file",
      ["\x89HDF\r\n\26\n" .. noise(200)] = "an HDF5 file",
      ["MATLAB 5.0 MAT-file" .. (" "):rep(105) .. "\0\1IM"] = "a MATLAB file",
      ["SQLite format 3\0" .. noise(200)] = "an SQLite database",
      ["\xfd7zXZ\0" .. noise(200)] = "an xz archive",
      [h.read(path "x.npy")] = '{format = "npy"}',
      [h.read(path "x.png")] = '{format = "png"}',
      [noise(500)] = "a binary file",
      ["\xff\xfe" .. noise(500)] = "a binary file",
      [("<dddd"):pack(1, 2, 3, 4.5)] = "a binary file",
      [("<i2i2i2i2"):pack(1, 2, 3, 400)] = "a binary file",
      ['{"x": 1, "y": 2}\n{"x": 3, "y": 4}\n'] = "JSON",
      ["[[1,2],[3,4]]"] = "JSON",
      ["0:0.5 1:1.0\n"] = "LIBSVM",
      ["<!DOCTYPE html>\n<p>Not found</p>\n"] = "HTML",
      ["%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n"] = "Matrix Market",
      ["a,b\n1,2\n3,4\n" .. ("\0"):rep(100)] = "line 4 holds a zero byte, so the file is damaged",
    } do
      h.fails(name, load, bytes)
      assert.is_nil(select(2, pcall(load, bytes)):find "encoding")
    end
    h.close({ 1, 2 }, load "PAR1,PAR2\n1,2\n")
    h.fails('holds the text "x"', load, "PAR1,PAR2\n1,2\n3,x\n")
  end)

  it("names the encoding that works for wide text", function()
    for _, case in ipairs {
      { ">I2", "", "utf-16be" },
      { "<I4", "", "utf-32le" },
      { "<I4", "\u{feff}", "utf-32" },
      { ">I2", "\u{feff}", "utf-16" },
    } do
      local bytes = (case[2] .. "\u{e9},b\n1,2\n"):gsub(utf8.charpattern, function(c)
        return case[1]:pack(utf8.codepoint(c))
      end)
      h.fails(('{encoding = "%s"}'):format(case[3]), load, bytes)
      h.close({ 1, 2 }, load(bytes, { encoding = case[3] }))
    end
  end)

  it("reads a name after a tab, among spaces", function()
    local x, info = load('21.5   4   98.0   2130.\t"big van"\n14.0   8   350.0  4100.\t"a\tcar"\n', { info = true })
    h.close({ 21.5, 4, 98, 2130, 2, 14, 8, 350, 4100, 1 }, x)
    assert.same({ "a\tcar", "big van" }, info.categories.column5)
    h.close({ 1.5, 2, 2, 3.5, 4, 1 }, load "1.5 2\tvan\n3.5 4\tcar\n")
    h.close({ 2, 1, 2, 1, 3, 4 }, load '"b c"\t1 2\n"a"\t3 4\n')
    h.fails("holds text such as", load, "Sample 2\t1 2\nSample 1\t3 4\n", { header = false })
    h.close({ 1, 5, 2, 6 }, load 'Run 5\n"name"\t"n"\n"a"\t5\n"b"\t6\n')
    h.fails('{thousands = " "}', load, '1 234\t"van"\n5 678\t"car"\n')
  end)

  it("reads a file that ends in Ctrl-Z", function()
    for _, ending in ipairs { "\26", "\r\n\26", "\n\26\26\26" } do
      h.close({ 1, 2, 3, 4 }, load("a,b\r\n1,2\r\n3,4" .. ending))
      assert.same({ "x", "y" }, select(2, load('1,x\n2,"y"' .. ending, { info = true })).categories.column2)
    end
    assert.equal(16384, #load(("1,2\n"):rep(16384):sub(1, -2) .. "\26")) -- a whole number of the reader's chunks
  end)

  it("reads vectors whose length starts as gzip does", function()
    for _, width in ipairs { 0x8b1f, 0x18b1f, 0x88b1f } do
      for name, format in pairs { ["x.fvecs"] = "<f", ["x.ivecs"] = "<i4", ["x.bvecs"] = "B" } do
        local bytes = (("<i4"):pack(width) .. format:pack(3):rep(width)):rep(2)
        local x = load(bytes, nil, name)
        assert.same({ { 2, width }, 3, 3 }, { x:shape(), x:min(), x:max() })
        h.shell("gzip -1nf " .. path(name))
        assert.is_true(x:equal(gb.load(path(name .. ".gz"))))
      end
    end
  end)

  describe("of a .npz file", function()
    -- A zip archive of stored members, each a name and its bytes.
    local function zip(members)
      local files, directory = "", ""
      for name, bytes in pairs(members) do
        local checksum = h.shell(("gzip -c %s"):format(h.write(path "member", bytes))):sub(-8, -5)
        local about = ("<I2I2I2I4c4I4I4I2I2"):pack(20, 0, 0, 0, checksum, #bytes, #bytes, #name, 0)
        directory = directory .. "PK\1\2\20\0" .. about .. ("<I2I2I2I4I4"):pack(0, 0, 0, 0, #files) .. name
        files = files .. "PK\3\4" .. about .. name .. bytes
      end
      local count = select(2, directory:gsub("PK\1\2", ""))
      return files .. directory .. "PK\5\6" .. ("<I4I2I2I4I4I2"):pack(0, count, count, #directory, #files, 0)
    end

    local function npy(descr, data)
      local header = ("{'descr': %s, 'fortran_order': False, 'shape': (1,), }\n"):format(descr)
      return "\x93NUMPY\1\0" .. ("<s2"):pack(header) .. data
    end

    local NUMBER = npy("'<f8'", ("<d"):pack(2.5))

    it("gives the numbers, and warns of each array that no tensor can hold", function()
      for name, case in pairs {
        ["names.npy"] = { npy("'<U1'", "a\0\0\0"), "strings" },
        ["objects.npy"] = { npy("'|O'", "\x80\4N."), "pickled" },
        ["days.npy"] = { npy("'<M8[D]'", ("\0"):rep(8)), "dates" },
        ["records.npy"] = { npy("[('a', '<i4')]", "\0\0\0\0"), "structured" },
        ["hashes.npy"] = { npy("'<u8'", ("\255"):rep(8)), "uint64" },
        ["notes.json"] = { '{"by": "me"}', "not a .npy file" },
      } do
        local warnings = {}
        local function remember(message)
          table.insert(warnings, message)
        end
        local arrays = load(zip { ["x.npy"] = NUMBER, [name] = case[1] }, { on_warning = remember }, "a.npz")
        assert.same({ "x", nil, { 2.5 } }, { next(arrays), next(arrays, "x"), arrays.x:totable() })
        assert.equal(1, #warnings)
        assert.matches('left out array "' .. name:gsub("%.npy", "") .. '": .*' .. case[2], warnings[1])
        h.fails(case[2], load, zip { [name] = case[1] }, nil, "a.npz")
      end
    end)

    it("is still refused if an array is damaged", function()
      h.fails("truncated", load, zip { ["x.npy"] = NUMBER, ["y.npy"] = NUMBER:sub(1, -2) }, nil, "a.npz")
      h.fails("damaged", load, zip { ["x.npy"] = NUMBER, ["y.npy"] = npy("f8", "") }, nil, "a.npz")
    end)
  end)
end)
