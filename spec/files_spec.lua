local gb = require "gibbous"
local h = require "spec.support.helpers"

local function npy(descr, shape, data, fortran, version)
  local header = ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"):format(
    descr,
    fortran and "True" or "False",
    shape
  )
  return "\x93NUMPY" .. string.pack(version == 2 and "<BBs4" or "<BBs2", version or 1, 0, header) .. data
end

-- The pixels of an 8-bit PNG, decoded with gzip and the filters of the PNG specification.
local function decode_png(bytes, path)
  local width, height, _, kind = string.unpack(">I4I4BB", bytes, 17)
  local channels, start = ({ [0] = 1, [4] = 2, [2] = 3, [6] = 4 })[kind], bytes:find("IDAT", 1, true)
  local stream = bytes:sub(start + 6, start + 3 + string.unpack(">I4", bytes, start - 4))
  h.write(path, "\31\139\8\0\0\0\0\0\0\0" .. stream)
  local raw, pixels, stride = h.shell("gzip -dc <" .. path .. " 2>/dev/null"), {}, width * channels
  for y = 0, height - 1 do
    for x = 1, stride do
      local i = y * stride + x
      local a, b = x > channels and pixels[i - channels] or 0, y > 0 and pixels[i - stride] or 0
      local c = x > channels and y > 0 and pixels[i - stride - channels] or 0
      local pa, pb, pc = math.abs(b - c), math.abs(a - c), math.abs(a + b - 2 * c)
      local predictions =
        { [0] = 0, a, b, (a + b) // 2, pa <= pb and pa <= pc and a or pb <= pc and b or c }
      pixels[i] = (raw:byte(i + y + 1) + predictions[raw:byte(y * (stride + 1) + 1)]) % 256
    end
  end
  return { height, width, channels }, pixels
end

h.each_device("files", function(device)
  local path = h.temporary_folder()

  local function load(name, bytes, options)
    return gb.load(h.write(path(name), bytes), options)
  end

  it("in .npy keep every type and shape", function()
    for _, dtype in ipairs { "bool", "uint8", "int32", "int64", "float32", "float64" } do
      for _, shape in ipairs { {}, { 0, 2 }, { 5 }, { 3, 1, 4 } } do
        local x = gb.randint(0, 1, shape, { dtype = dtype }):t()
        gb.save(path "x.npy", x)
        local y = gb.load(path "x.npy")
        assert.same(
          { x:shape(), dtype, device, x:totable() },
          { y:shape(), y:dtype(), y:device(), y:totable() }
        )
      end
    end
  end)

  it("in .npy are written as NumPy writes them", function()
    gb.save(path "x.NPY", gb.tensor { 1.5, -2 })
    local header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }"
    assert.equal(
      "\x93NUMPY\1\0v\0" .. header .. (" "):rep(117 - #header) .. "\n" .. string.pack("<ff", 1.5, -2),
      h.read(path "x.NPY")
    )
  end)

  it("in .npy are read in every layout and numeric type", function()
    assert.same(
      { { 10, 30, 50 }, { 20, 40, 60 } },
      load("f.npy", npy("'<i4'", "(2, 3)", string.pack("<iiiiii", 10, 20, 30, 40, 50, 60), true)):totable()
    )
    local rows = {
      { "float64", { 1.5, -2 }, npy("'>f8'", "(2,)", string.pack(">dd", 1.5, -2)) },
      { "float32", 42, npy("'<f4'", "()", string.pack("<f", 42), false, 2) },
      {
        "float32",
        { 1, -0.5, 2 ^ -24, math.huge },
        npy("'<f2'", "(4L,)", string.pack("<HHHH", 0x3C00, 0xB800, 1, 0x7C00)),
      },
      { "int32", { -128, 5 }, npy("'|i1'", "(2,)", "\128\5") },
      { "int32", { -300, 7 }, npy("'>i2'", "(2,)", string.pack(">hh", -300, 7)) },
      { "int32", { 65535 }, npy("'<u2'", "(1,)", "\255\255") },
      { "int64", { 4294967295 }, npy("'<u4'", "(1,)", "\255\255\255\255") },
      { "int64", { 1 << 62 }, npy("'<u8'", "(1,)", string.pack("<j", 1 << 62)) },
      { "bool", { true, false }, npy("'|b1'", "(2,)", "\2\0") },
    }
    for _, row in ipairs(rows) do
      local x = load("x.npy", row[3])
      assert.same({ row[1], row[2] }, { x:dtype(), x:totable() })
    end
    local converted = load("x.npy", rows[1][3], { dtype = "int32", device = "cpu" })
    assert.same({ "cpu", { 1, -2 } }, { converted:device(), converted:totable() })
  end)

  it("in IDX are read plain or compressed", function()
    local bytes = string.pack(">BBBBI4I4", 0, 0, 8, 2, 2, 3) .. "\1\2\3\4\5\255"
    h.write(path "b-idx2-ubyte", bytes)
    h.shell("gzip -kf " .. path "b-idx2-ubyte")
    for _, x in ipairs {
      gb.load(path "b-idx2-ubyte"),
      gb.load(path "b-idx2-ubyte.gz"),
      load("b.idx2-ubyte", bytes),
      load("unpacked-ubyte.gz", bytes),
    } do
      assert.same({ "uint8", { { 1, 2, 3 }, { 4, 5, 255 } } }, { x:dtype(), x:totable() })
    end
    h.close({ 0.5, -3 }, load("f.idx", string.pack(">BBBBI4ff", 0, 0, 13, 1, 2, 0.5, -3)))
    local packed = h.read(path "b-idx2-ubyte.gz")
    h.fails("truncated", load, "cut-ubyte.gz", packed:sub(1, -12))
    h.fails("damaged", load, "bad-ubyte.gz", packed:sub(1, -9) .. "\0\0\0\0" .. packed:sub(-4))
  end)

  it("that cannot be read are refused by cause", function()
    local rows = {
      { "complex", npy("'<c16'", "(1,)", ("\0"):rep(16)) },
      { "structured", npy("[('a', '<i4')]", "(1,)", "\0\0\0\0") },
      { "pickled", npy("'|O'", "(1,)", "") },
      { "which int64 cannot", npy("'<u8'", "(1,)", ("\255"):rep(8)) },
      { "promises shape 1000000x1000000", npy("'<f4'", "(1000000, 1000000)", "") },
      { "too large", npy("'<f4'", "(99999999999999999999, 4)", "") },
      { "at most 8 axes", npy("'<f4'", "(1,1,1,1,1,1,1,1,1)", "\0\0\0\0") },
      { "header is damaged", npy("'<f4'", "(-1,)", "") },
      { "zip archive", "PK\3\4\0\0\0\0" },
      { "not a .npy file", "1,2,3\n4,5,6\n" },
      { "truncated or empty", "" },
    }
    for _, row in ipairs(rows) do
      h.fails(row[1], load, "bad.npy", row[2])
    end
    h.fails("not an IDX file", load, "page-ubyte", "<html></html>")
    h.fails("gb.load: cannot read " .. path "none.npy" .. ": No such file", gb.load, path "none.npy")
    h.fails("cannot tell the format", gb.load, path "x.mat")
    h.fails("cannot write", gb.save, path "none/x.npy", gb.ones(1))
  end)

  it("in PNG hold the picture's pixels", function()
    gb.save(path "grey.png", gb.tensor { { 0, 0.5, 1 }, { -1, 2, h.NAN } })
    assert.same({ { 2, 3, 1 }, { 0, 128, 255, 0, 255, 0 } }, { decode_png(h.read(path "grey.png"), path "z") })
    local colour = gb.randint(0, 255, { 3, 9, 14 }, { dtype = "uint8" })
    gb.save(path "colour.png", colour)
    assert.same(
      { { 9, 14, 3 }, h.flat(colour:permute(2, 3, 1)) },
      { decode_png(h.read(path "colour.png"), path "z") }
    )
  end)

  it("are left whole when saving fails", function()
    gb.save(path "kept.png", gb.ones(2, 2))
    local before = h.read(path "kept.png")
    h.fails("a picture must have 1 to", gb.save, path "kept.png", gb.ones(0, 2))
    h.fails("channels x height x width", gb.save, path "kept.png", gb.ones(9, 9, 3))
    assert.equal(before, h.read(path "kept.png"))
    assert.equal(path "kept.png\n", (h.shell("ls " .. path "kept*")))
  end)
end)
