-- Files that other programs wrote, and other programs reading ours. Each part needs what it compares with.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local folder = os.getenv "GIBBOUS_REFERENCE" or ""

local function lines_of(name)
  return h.read(folder .. "/" .. name):gmatch "[^\r\n]+"
end

local function load(name, options)
  return gb.load(folder .. "/" .. name, options)
end

local function numbers_in(text)
  local words = { True = true, False = false, nan = h.NAN, inf = h.INF, ["-inf"] = -h.INF }
  local values = {}
  for word in text:gmatch "[%w.+-]+" do
    values[#values + 1] = tonumber(word) or words[word]
  end
  return values
end

local function rows_of(name, skip)
  local rows, number = {}, 0
  for line in io.lines(folder .. "/" .. name) do
    number = number + 1
    rows[#rows + 1] = number > skip and line:find "%d" and numbers_in(line) or nil
  end
  return rows
end

if h.with_reference("npy/EXPECTED.tsv", "the reference files") then
  h.each_device("the reference files", function()
    it("in .npy and .npz load as NumPy loads them", function()
      local count = 0
      for line in lines_of "npy/EXPECTED.tsv" do
        local name, member, descr, shape, values = line:match "^([^\t:]+%.np[yz]):?(%w*)\t(.-)\t(.-)\t.-\t(.*)"
        if name and (descr:find "^<c" or descr:find "^%[") then
          h.fails(descr:find "^<c" and "complex" or "structured", load, "npy/" .. name)
        elseif name then
          local x = member == "" and load("npy/" .. name) or load("npy/" .. name)[member]
          assert.same(numbers_in(shape), x:shape())
          h.close(numbers_in(values), x, 0, 0, name)
          count = count + 1
        end
      end
      assert.equal(43, count)
    end)

    it("of csv-spectrum give each cell's text", function()
      local files, count = h.shell("ls " .. h.quote(folder .. "/csv-spectrum/json")), 0
      for name in files:gmatch "([%w_]+)%.json" do
        local json = h.read(("%s/csv-spectrum/json/%s.json"):format(folder, name)):gsub('\\"', "\\34")
        local expected = _G.load("return {" .. json:match("%[(.*)%]"):gsub('("%w+"):', "[%1] =") .. "}")()
        local columns = {}
        for column in pairs(expected[1]) do
          columns[#columns + 1] = column
        end
        local file = "csv-spectrum/csvs/" .. name .. ".csv"
        local x, info = load(file, { info = true, text = columns })
        assert.same({ #expected, #columns }, x:shape())
        for i, row in ipairs(x:totable()) do
          for j, column in ipairs(info.names) do
            assert.equal(expected[i][column], row[j] == row[j] and info.categories[column][row[j]] or "")
          end
        end
        if name:find "^simple" or name:find "^empty" or name == "json" or name == "comma_in_quotes" then
          assert.same(x:shape(), load(file):shape())
        else
          h.fails("holds the text", load, file)
        end
        count = count + 1
      end
      assert.equal(11, count)
    end)

    it("of scikit-learn and Anscombe load with no options", function()
      for name, skip in pairs { iris = 1, wine_data = 1, digits = 0 } do
        assert.same(rows_of("sklearn/" .. name .. ".csv", skip), load("sklearn/" .. name .. ".csv"):totable())
      end
      local x, info = load("anscombe/anscombe.csv", { info = true })
      assert.same(
        { names = { "dataset", "x", "y" }, categories = { dataset = { "I", "II", "III", "IV" } } },
        info
      )
      assert.same(rows_of("anscombe/anscombe.csv", 1), x[{ {}, { 2, 3 } }]:totable())
      assert.same({ 1, 2, 3, 4 }, x[{ { 1, 44, 11 }, 1 }]:totable())
    end)

    it("of NIST load with skip, and without it load the same or name a line", function()
      local count = 0
      for name in h.shell("ls " .. h.quote(folder .. "/nist")):gmatch "%S+" do
        local skip = ({ ["Lew.txt"] = 52, ["Lottery.txt"] = 43 })[name] or 60
        local expected = rows_of("nist/" .. name, skip)
        assert.same(expected, load("nist/" .. name, { skip = skip }):totable())
        local ok, result = pcall(load, "nist/" .. name)
        if ok then
          assert.same(expected, result:totable())
        else
          assert.matches("line %d+.*skip", result)
        end
        count = count + 1
      end
      assert.equal(11, count)
    end)

    it("of BIGANN hold the vectors whose neighbours they list", function()
      local base, queries = load "ann_bigann10k/base.bvecs", load "ann_bigann10k/query.bvecs"
      local truth = load "ann_bigann10k/groundtruth.ivecs"
      assert.same(
        { { 10000, 128 }, { 100, 128 }, { 100, 100 } },
        { base:shape(), queries:shape(), truth:shape() }
      )
      for _, i in ipairs { 1, 50, 100 } do
        local squares = (base:to "int64" - queries[i]):square():sum(2)
        assert.same(squares:sort()[{ { 1, 100 } }]:totable(), squares[truth[i] + 1]:totable())
      end
    end)
  end)
end

describe("Python #process", function()
  local path = h.temporary_folder()

  local function python(code)
    local output, status = h.shell(("cd %s && python3 -c %s"):format(path "", h.quote(code)))
    assert.equal(0, status, output)
    return output
  end

  local function with(modules)
    return function(name, test)
      if h.with_python(modules, name) then
        it(name, test)
      end
    end
  end

  with "numpy"("reads our arrays and tables with NumPy, and we read NumPy's", function()
    local x, arrays = gb.randn(50, 3, h.F64), {}
    for _, dtype in ipairs { "bool", "uint8", "int32", "int64", "float32", "float64" } do
      arrays[dtype] = gb.range(0, 5):reshape(2, 3):t():to(dtype)
    end
    gb.save(path "x.npy", x)
    gb.save(path "x.csv.gz", x, { names = { "a", "b", "c" } })
    gb.save(path "plain.npz", arrays)
    gb.save(path "packed.npz", arrays, { compress = true })
    python [=[
import numpy as np
x = np.load("x.npy")
assert (np.loadtxt("x.csv.gz", delimiter=",", skiprows=1) == x).all()
for archive in map(np.load, ("plain.npz", "packed.npz")):
    assert len(archive) == 6
    for name, a in archive.items():
        assert a.dtype == name and (a == np.arange(6).reshape(2, 3).T.astype(name)).all()
np.savetxt("back.txt", x, header="a b c")
np.savez_compressed("back.npz", x=np.asfortranarray(x))
np.savez("objects.npz", x=x, names=np.array(["a", None]))
]=]
    local y, info = gb.load(path "back.txt", { info = true })
    assert.same({ x:totable(), { "a", "b", "c" } }, { y:totable(), info.names })
    assert.same(x:totable(), gb.load(path "back.npz").x:totable())
    local warning
    local numbers = gb.load(path "objects.npz", {
      on_warning = function(message)
        warning = message
      end,
    })
    assert.same(x:totable(), numbers.x:totable())
    assert.matches('left out array "names": it holds pickled', warning)
  end)

  with "numpy, PIL"("agrees about pictures with Pillow", function()
    gb.save(path "ours.jpg", gb.range(0, 47):reshape(3, 1, 16):mul(5):expand(3, 24, 16))
    python [=[
import numpy as np
from PIL import Image
ours = Image.open("ours.jpg")
ours.save("progressive.jpg", progressive=True, quality=95, subsampling=0)
ours.quantize(16).save("palette.png")
ours.convert("L").save("grey.jpg")
Image.fromarray(np.array([[0, 300, 65535]], dtype="uint16")).save("deep.png")
pictures = {name: Image.open(name) for name in ("ours.jpg", "progressive.jpg", "palette.png")}
planes = {name: np.moveaxis(np.array(p.convert("RGB")), 2, 0) for name, p in pictures.items()}
np.savez("pixels.npz", **planes, **{"grey.jpg": np.array(Image.open("grey.jpg"))})
]=]
    for name, expected in pairs(gb.load(path "pixels.npz", h.I64)) do
      local pixels = gb.load(path(name), h.I64)
      assert.same(expected:shape(), pixels:shape())
      assert.is_true((pixels - expected):abs():max() <= (name:find "jpg" and 3 or 0)) -- decoders round differently
    end
    assert.same({ { 0, 300, 65535 } }, gb.load(path "deep.png"):totable())
  end)
end)
