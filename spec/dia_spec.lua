local gb = require "gibbous"
local h = require "spec.support.helpers"

local T = { transpose = true }

local function small()
  return math.random(-16, 16) / 4
end

local function span(first, last)
  return h.list(last - first + 1, function(i)
    return first + i - 1
  end)
end

-- A matrix whose padding is NaN, and its entries in plain Lua as { row, column, value, diagonal }.
local function random_matrix(case, dtype)
  local rows, cols, offsets, entries = case[1], case[2], case[3], {}
  local matrix = gb.dia.new(rows, cols, offsets, { row_factor = case.r, stride = case.stride, dtype = dtype })
  local slots = h.matrix(#offsets, case.stride or rows, function(d, i)
    local j = (i - 1) // (case.r or 1) + 1 + offsets[d]
    if i > rows or j < 1 or j > cols then
      return h.NAN
    end
    entries[#entries + 1] = { i, j, small(), d }
    return entries[#entries][3]
  end)
  matrix.values:copy_(gb.tensor(h.flat(slots)):reshape(matrix.values:shape()))
  return matrix, entries, slots
end

local function zeros(rows, cols)
  return h.matrix(rows, cols, function()
    return 0
  end)
end

local function dense(case, entries)
  local result = zeros(case[1], case[2])
  for _, entry in ipairs(entries) do
    result[entry[1]][entry[2]] = entry[3]
  end
  return result
end

local function tensor(rows, columns, dtype)
  return gb.tensor(h.flat(rows), { dtype = dtype }):reshape(#rows, columns)
end

local SMALL = {
  { 1, 1, { 0 } },
  { 5, 7, { 2, -1, 0 } },
  { 7, 4, { -6, 3, 4, -7, 1 << 56, -(1 << 56) }, stride = 9 },
  { 11, 5, { 0, 1, -2, 5 }, r = 3, stride = 12 },
  { 4, 6, { 3, -1 }, r = 1 << 56 },
  { 3, 4, {} },
  { 0, 3, { 0 }, stride = 2 },
  { 3, 0, { 0, -1 } },
}
-- With several blocks of threads, pieces on the CPU, and runs of diagonals.
local CASES = {
  { 530, 1100, { -520, -1, 0, 7, 600 } },
  { 1100, 530, { -3, 0, 300 }, r = 2 },
  { 40, 45, span(-35, 35) },
  table.unpack(SMALL),
}

h.each_device("a diagonal matrix's products #kernels", function()
  it("multiplies vectors and matrices, either way round, ignoring the padding", function()
    for _, case in ipairs(CASES) do
      for _, dtype in ipairs { "float32", "float64" } do
        local matrix, entries = random_matrix(case, dtype)
        for from, options in ipairs { T, {} } do
          local b, expected = h.matrix(case[from], 6, small), zeros(case[3 - from], 6)
          for _, entry in ipairs(entries) do
            local sums = expected[entry[3 - from]]
            for c, value in ipairs(b[entry[from]]) do
              sums[c] = sums[c] + entry[3] * value
            end
          end
          local product = matrix:matmul(tensor(b, 6, dtype), options)
          assert.same({ dtype, { #expected, 6 } }, { product:dtype(), product:shape() })
          h.close(expected, product)
          h.close(tensor(expected, 6)[{ {}, 2 }], matrix:matvec(tensor(b, 6, dtype)[{ {}, 2 }], options))
        end
      end
    end
  end)

  it("samples a product into the stored entries only", function()
    for _, case in ipairs(CASES) do
      for dtype, k in pairs { float32 = case[1] < 100 and 70 or 3, float64 = 2 } do
        local matrix, entries, slots = random_matrix(case, dtype)
        local a, b, fresh =
          h.matrix(case[1], k, small), h.matrix(case[2], k, small), zeros(#slots, matrix.stride)
        for _, entry in ipairs(entries) do
          local i, j, old, d = table.unpack(entry)
          for l = 1, k do
            fresh[d][i] = fresh[d][i] + a[i][l] * b[j][l]
          end
          slots[d][i] = 0.5 * fresh[d][i] - 2 * old
        end
        a, b = tensor(a, k), tensor(b, k)
        h.close(fresh, matrix:sampled_matmul(a, b).values)
        assert.equal(matrix, matrix:sampled_matmul(a, b, { out = matrix, alpha = 0.5, beta = -2 }))
        h.close(slots, matrix.values)
        matrix.values:fill_(h.NAN)
        matrix:sampled_matmul(a, b, { out = matrix })
        assert.equal(#entries, matrix.values:isfinite():sum())
      end
    end
  end)

  it("blends into any destination, even its own input", function()
    local case = { 6, 6, { -2, 0, 1 } }
    local matrix, entries = random_matrix(case)
    local b = gb.tensor(h.matrix(6, 3, small))
    local product = gb.tensor(dense(case, entries)):matmul(b)
    for _, out in ipairs { b:clone(), b:t():contiguous():t(), b:to "float64" } do
      assert.is_true(rawequal(out, matrix:matmul(out, { out = out, alpha = 2, beta = -1 })))
      h.close(2 * product - b, out)
      h.close(product, matrix:matmul(b, { out = out:fill_(h.NAN) }))
    end
    local v = b[{ {}, 1 }]
    for _, out in ipairs { v:clone(), b:clone()[{ {}, 1 }], v:to "float64" } do
      h.close(product[{ {}, 1 }] + v, matrix:matvec(v, { out = out, beta = 1 }))
    end
    h.close(3 * product, matrix:matmul(b, { alpha = 3 }))
    local strided = matrix:clone()
    strided.values = gb.zeros(6, 3):t()
    matrix:sampled_matmul(v, v, { out = strided })
    h.close(gb.dia.from_dense(v:outer(v), case[3]).values, strided.values)
  end)

  it("keeps float32's accuracy in long sums", function()
    local n, tenth = 3000, h.to_float32(0.1)
    local row = gb.dia.from_dense(gb.full({ 1, n }, tenth), span(0, n - 1))
    h.close(n * tenth, row:matvec(gb.ones(n)), 1e-6, 0)
    h.close(n * tenth, gb.dia.new(1, 1, { 0 }):sampled_matmul(gb.ones(1, n), row:to_dense()).values, 1e-6, 0)
  end)
end)

h.each_device("a diagonal matrix", function(device)
  it("gets, sets and has entries, counted from 1", function()
    for _, case in ipairs(SMALL) do
      local matrix, entries = random_matrix(case)
      local expected, stored = dense(case, entries), {}
      for _, entry in ipairs(entries) do
        stored[entry[1] .. " " .. entry[2]] = true
      end
      h.matrix(case[1], case[2], function(i, j)
        assert.equal(expected[i][j], matrix:get(i, j))
        assert.equal(stored[i .. " " .. j] or false, matrix:has(i, j))
        if matrix:has(i, j) then
          assert.equal(i + j / 8, matrix:set(i, j, i + j / 8):get(i - case[1] - 1, j - case[2] - 1))
        else
          h.fails("must be on a stored diagonal", matrix.set, matrix, i, j, 1)
        end
      end)
    end
  end)

  it("views and averages each diagonal without its padding", function()
    for _, case in ipairs(SMALL) do
      local matrix, entries = random_matrix(case)
      local means = matrix:diagonal_means()
      assert.same({ "float32", { #case[3] } }, { means:dtype(), means:shape() })
      for d, offset in ipairs(case[3]) do
        local expected, sum = {}, 0.0
        for _, entry in ipairs(entries) do
          if entry[4] == d then
            expected[#expected + 1], sum = entry[3], sum + entry[3]
          end
        end
        h.close(expected, matrix:diagonal(offset))
        h.close(sum / #expected, means[d], 1e-7)
        matrix:diagonal(offset):fill_(99)
        assert.equal(#expected, matrix.values[d]:eq(99):sum())
      end
    end
  end)

  it("converts to and from dense matrices", function()
    for _, case in ipairs(SMALL) do
      local matrix, entries = random_matrix(case, "float64")
      assert.same({ case[1], case[2] }, matrix:to_dense():shape())
      h.close(dense(case, entries), matrix:to_dense())
      local full = gb.full({ case[1], case[2] }, h.INF, h.F64)
      for _, entry in ipairs(entries) do
        full[{ entry[1], entry[2] }] = entry[3]
      end
      local back = gb.dia.from_dense(full, case[3], { row_factor = case.r, stride = case.stride })
      assert.equal("float64", back:dtype())
      h.close(matrix.values:nan_to_num(), back.values)
    end
    assert.same(
      { { 0, 4 }, { 1, 5 } },
      gb.dia.from_dense(gb.range(1, 6):reshape(2, 3), gb.tensor { -1, 0 }).values:totable()
    )
    assert.same({}, gb.dia.new(2, 2, {}).offsets)
  end)

  it("describes, copies and moves itself, and promotes as matmul does", function()
    local matrix = random_matrix(SMALL[4])
    assert.equal(("[float32 11x5 on %s, with 4 diagonals]"):format(device), tostring(matrix))
    assert.same(
      { { 11, 5 }, 11, 5, 3, 12 },
      { matrix:shape(), matrix.rows, matrix.cols, matrix.row_factor, matrix.stride }
    )
    matrix.offsets[1] = 4
    assert.same(SMALL[4][3], matrix.offsets)
    local moved = matrix:to("cpu", "float64")
    assert.same({ "cpu", "float64" }, { moved:device(), moved:dtype() })
    h.close(matrix:matvec(gb.ones(5, h.I64)), moved:to(device):matvec(gb.ones(5)))
    assert.equal("float64", matrix:matvec(gb.ones(5, h.F64)):dtype())
    matrix:clone().values:fill_(0)
    h.close(moved:to_dense(), matrix:to_dense())
    if device ~= "cpu" then
      h.fails(":to(", moved.matvec, moved, gb.ones(5))
    end
  end)

  it("gives the same products when threads share them", function()
    local matrix, x = gb.dia.new(9000, 9000, span(-4, 4)), gb.randint(-9, 9, { 9000 }):to "float32"
    matrix.values:copy_(gb.randint(-9, 9, { 9, 9000 }))
    local padded, sums = gb.cat { gb.zeros(4), x, gb.zeros(4) }, gb.zeros(9000)
    local sampled = matrix:sampled_matmul(x, x)
    for d = 1, 9 do
      sums:add_(matrix.values[d] * padded[{ { d, d + 8999 } }])
      assert.is_true(sampled.values[d]:equal(x * padded[{ { d, d + 8999 } }]))
    end
    assert.is_true(matrix:matvec(x):equal(sums))
    assert.equal((sums * x):sum(), (matrix:matvec(x, T) * x):sum())
  end)

  it("gives a layer's gradients, by finite differences", function()
    for _, case in ipairs { SMALL[2], SMALL[4] } do
      local matrix = random_matrix(case, "float64")
      matrix.values:mul_(0.2)
      for from, options in ipairs { T, {} } do
        local x = gb.randn(case[from], 3, h.F64)
        local function loss()
          return matrix:matmul(x, options):sin():sum()
        end
        local delta = matrix:matmul(x, options):cos()
        local by_weight = from == 1 and matrix:sampled_matmul(x, delta) or matrix:sampled_matmul(delta, x)
        local by_input = matrix:matmul(delta, { transpose = from == 2 })
        for _, pair in ipairs { { matrix.values, by_weight.values }, { x, by_input } } do
          local flat = pair[1]:flatten()
          local slopes = h.list(#flat, function(i)
            local old = flat[i]
            flat[i] = old + 1e-6
            local above = loss()
            flat[i] = old - 1e-6
            local below = loss()
            flat[i] = old
            return (above - below) / 2e-6
          end)
          h.close(slopes, pair[2], 1e-7) -- rounding leaves about 1e-16 / 1e-6 for each term of the loss
        end
      end
    end
  end)

  it("learns alike in a plain loop, gb.fuse and gb.scan", function()
    local samples, results = gb.randn(12, 4, 12), {}
    for way = 1, 3 do
      local layer = gb.dia.local_filters(4, 3, 2, 1, 2)
      layer.values:fill_(0.1)
      local last = gb.zeros(12)
      local function step(rows)
        local y = layer:matmul(rows:t(), T):tanh()
        layer:sampled_matmul(rows:t(), y, { out = layer, alpha = 0.01, beta = 0.9 })
        layer.values:add_(0.01 * layer:sampled_matmul(rows[1], y[{ {}, 2 }]).values):mul_(layer:mask())
        layer:set(1, 1, rows:sum { 1, 2 }):diagonal(-1):mul_(0.5)
        layer:matvec(y[{ {}, 1 }], { out = last, beta = 0.5 })
        local band = gb.dia.from_dense(layer:to_dense(), { 0, 12 })
        return gb.cat { last, band:diagonal_means(), layer:extract_filter(6):flatten() }
      end
      results[way] = way == 3 and gb.scan(step, samples)
        or gb.stack(h.list(#samples, function(t)
          return (way == 1 and step or gb.fuse(step))(samples[t])
        end))
    end
    assert.is_true(results[1]:equal(results[2]) and results[1]:equal(results[3]))
  end)

  it("says what is wrong", function()
    local new, matrix = gb.dia.new, gb.dia.new(3, 4, { 0, 1 })
    h.fails("gb.dia.new: offsets must differ, got 1 twice", new, 3, 3, { 1, 0, 1 })
    h.fails("offsets[2] must be a whole number, got 0.5", new, 3, 3, { 0, 0.5 })
    h.fails("offsets[1] must be in", new, 3, 3, { math.mininteger })
    h.fails("offsets must be a list of whole numbers, got nil", new, 3, 3)
    h.fails("options go in a table of their own", new, 3, 3, { 0, row_factor = 2 })
    h.fails("rows must be in 0..", new, -1, 3, { 0 })
    h.fails("row_factor must be in 1..", new, 3, 3, { 0 }, { row_factor = 0 })
    h.fails("stride must be in 3..", new, 3, 2, { 0 }, { stride = 2 })
    h.fails('dtype must be "float32" or "float64"', new, 3, 3, { 0 }, h.I64)
    h.fails("dense must be a tensor with 2 axes", gb.dia.from_dense, gb.ones(3), { 0 })
    h.fails("gb.dia:get: row must be in 1..3, or -3..-1 from the end, got 0", matrix.get, matrix, 0, 1)
    h.fails("column must be in 1..4", matrix.has, matrix, 1, 5)
    h.fails("offset must be one of the matrix's offsets, got 2", matrix.diagonal, matrix, 2)
    h.fails(
      "v must have 4 entries, one for each column of the matrix, got 3",
      matrix.matvec,
      matrix,
      gb.ones(3)
    )
    h.fails(
      "b must have 3 rows, one for each row of the matrix, got 4",
      matrix.matmul,
      matrix,
      gb.ones(4, 2),
      T
    )
    h.fails("out must be of shape 3x2", matrix.matmul, matrix, gb.ones(4, 2), { out = gb.ones(3, 3) })
    h.fails("expanded", matrix.matvec, matrix, gb.ones(4), { out = gb.ones(1):expand(3) })
    h.fails("needs out", matrix.matvec, matrix, gb.ones(4), { beta = 1 })
    h.fails("needs out", matrix.sampled_matmul, matrix, gb.ones(3), gb.ones(4), { beta = 1 })
    h.fails(
      "as many columns as each other, got 2 and 5",
      matrix.sampled_matmul,
      matrix,
      gb.ones(3, 2),
      gb.ones(4, 5)
    )
    local other = { out = new(3, 4, { 1, 0 }) }
    h.fails("out must have the matrix's shape", matrix.sampled_matmul, matrix, gb.ones(3), gb.ones(4), other)
    h.fails("before the colon must be a matrix from gb.dia", matrix.matvec, gb.ones(4))
    h.fails('the type must be "float32" or "float64"', matrix.to, matrix, "int32")
    h.fails("must come from gb.dia.local_filters", matrix.extract_filter, matrix, 1)
    h.fails("the filter must fit in the image, got size 4", gb.dia.local_filters, 5, 3, 4, 1, 1)
    h.fails("at most 16777216 diagonals", gb.dia.local_filters, 9, 9, 9, 1, math.maxinteger)
    h.fails("too large for any memory", gb.dia.local_filters, 1 << 32, 1 << 32, 1, 1, 1)
    h.fails("column must be in 1..9", matrix.extract_filter, gb.dia.local_filters(3, 3, 2, 1, 1), 10)
    h.fails("rows cannot change", function()
      matrix.rows = 9
    end)
    matrix.values = gb.ones(2, 2)
    h.fails("values must be of shape 2x3", matrix.to_dense, matrix)
  end)
end)

h.each_device("gb.dia.local_filters", function()
  it("lists its offsets map by map, and starts at 0", function()
    local layer = gb.dia.local_filters(5, 3, 2, 2, 1)
    assert.same({ -21, -20, -16, -15, -6, -5, -1, 0 }, layer.offsets)
    assert.same({ { 30, 15 }, 0 }, { layer:shape(), layer.values:abs():sum() })
  end)

  it("has a mask and filters that keep each receptive field, and nothing that wraps", function()
    for _, form in ipairs { { 5, 4, 3, 2, 3 }, { 4, 5, 4, 3, 1 }, { 3, 3, 3, 1, 2 }, { 2, 1, 1, 1, 1 } } do
      local width, height, size, maps_in = table.unpack(form)
      local layer, pixels, reach = gb.dia.local_filters(table.unpack(form)), width * height, (size - 1) // 2
      layer.values:sequence_(1)
      local all, kept = layer:to_dense():totable(), zeros(layer.rows, layer.cols)
      for j = 0, layer.cols - 1 do
        local filter = h.list(maps_in, function(c)
          return h.matrix(size, size, function(u, v)
            local y, x = j % pixels // width + u - 1 - reach, j % width + v - 1 - reach
            if y < 0 or y >= height or x < 0 or x >= width then
              return 0
            end
            local i = (c - 1) * pixels + y * width + x + 1
            assert(all[i][j + 1] > 0, "a weight of the field is not stored")
            kept[i][j + 1] = all[i][j + 1]
            return all[i][j + 1]
          end)
        end)
        assert.same(filter, layer:extract_filter(j + 1):totable())
      end
      layer.values:mul_(layer:mask())
      h.close(kept, layer:to_dense())
      assert.equal(gb.tensor(kept):gt(0):sum(), layer:mask():sum())
    end
    assert.same({ { 0, 1, 0 }, { 1, 1, 0 } }, gb.dia.new(2, 2, { -1, 0 }, { stride = 3 }):mask():totable())
  end)
end)

h.each_device("a saved diagonal matrix", function(device)
  local path = h.temporary_folder()

  -- 3 × 2, with offsets -1 and 0, a row factor of 2 and a stride of 4.
  local VERSION_1 = (
    "676962626f7573206469610a010000000300000000000000020000000000000002000000000000000400000000000000"
    .. "020000000000000004000000000000000000000000000000000000000000000000000000000000000000000000000000"
    .. "0000000000000000ffffffffffffffff00000000000000000000803f0000004000004040000080400000a0400000c040"
    .. "0000e040000000416b2bcf9c"
  ):gsub("..", function(pair)
    return string.char(tonumber(pair, 16))
  end)

  it("comes back exactly, padding and all", function()
    for i, case in ipairs(SMALL) do
      local matrix = random_matrix(case, i % 2 == 0 and "float64" or "float32")
      matrix.values:div_(3)
      matrix:save(path "a.dia")
      local loaded = gb.dia.load(path "a.dia")
      assert.equal(tostring(matrix), tostring(loaded))
      assert.same({ case[3], case.r or 1, matrix.stride }, { loaded.offsets, loaded.row_factor, loaded.stride })
      h.close(matrix.values, loaded.values)
    end
    local layer = gb.dia.local_filters(4, 3, 2, 2, 3)
    layer.values:normal_()
    layer:save(path "layer.dia")
    local loaded = gb.dia.load(path "layer.dia", { device = "cpu" })
    assert.equal("cpu", loaded:device())
    h.close(layer:mask(), loaded:mask())
    h.close(layer:extract_filter(17), loaded:to(device):extract_filter(17))
  end)

  it("opens from format version 1", function()
    local matrix = gb.dia.load(h.write(path "v1.dia", VERSION_1))
    assert.same({ { 5, 0 }, { 6, 0 }, { 3, 7 } }, matrix:to_dense():totable())
    assert.same(
      { { -1, 0 }, 2, 4, "float32" },
      { matrix.offsets, matrix.row_factor, matrix.stride, matrix:dtype() }
    )
  end)

  it("is refused when cut, extended or changed anywhere", function()
    local function refused(text, bytes)
      h.fails(text, gb.dia.load, h.write(path "bad.dia", bytes))
    end
    for i = 1, #VERSION_1 do
      local before, after = VERSION_1:sub(1, i - 1), VERSION_1:sub(i + 1)
      refused(i <= 16 and "it is not a file from" or "truncated or damaged", before)
      local problem = i <= 12 and "it is not a file from"
        or i <= 16 and "upgrade gibbous"
        or "truncated or damaged"
      refused(problem, before .. string.char(VERSION_1:byte(i) ~ 0x10) .. after)
    end
    refused("truncated or damaged", VERSION_1 .. "\0")
    h.fails("No such file", gb.dia.load, path "absent.dia")
    h.fails("it is not a file from", gb.dia.load, path "")
    h.fails("path must be a string", gb.dia.load, 3)
    local matrix = gb.dia.new(1, 1, { 0 })
    h.fails("cannot write", matrix.save, matrix, path "no/folder.dia")
  end)

  it("is refused when its checksum holds but it makes no sense", function()
    local function with_fields(changes)
      local body, crc = VERSION_1:sub(17, -5), 0xffffffff
      for field, value in pairs(changes) do
        body = body:sub(1, 8 * field - 8) .. ("<i8"):pack(value) .. body:sub(8 * field + 1)
      end
      for i = 1, #body do
        crc = crc ~ body:byte(i)
        for _ = 1, 8 do
          crc = crc >> 1 ~ 0xedb88320 * (crc & 1)
        end
      end
      return h.write(path "odd.dia", VERSION_1:sub(1, 16) .. body .. ("<I4"):pack(crc ~ 0xffffffff))
    end
    assert.equal(9, gb.dia.load(with_fields { [2] = 9 }).cols)
    for _, changes in ipairs {
      { 5 }, -- more rows than the stride
      { [3] = 1 << 61 }, -- a size that overflows
      { [5] = 0 }, -- no row factor
      { [12] = 0 }, -- an offset twice
      { [7] = 3, [8] = 1, [9] = 1, [10] = 1, [11] = 2 }, -- another layer's form
    } do
      h.fails("truncated or damaged", gb.dia.load, with_fields(changes))
    end
  end)
end)

h.each_device("scripts/local_layer.lua #process", function(device)
  local path = h.temporary_folder()

  it("removes most of the noise, with weights that stay in their fields", function()
    local script = ("--device %s scripts/local_layer.lua "):format(device)
    local arguments = "--data %s --images 3000 --size 3 --maps 2 --batch 16 --epochs 2 --rate 0.01 --out %s"
    local output, status = h.gibbous(script .. arguments:format(h.quote(h.fashion), h.quote(path "layer.dia")))
    assert.equal(0, status, output)
    local before, after = output:match "^[%w ]+: (%S+) %-> (%S+)\n$"
    assert.is_true(tonumber(before) > 0.08 and tonumber(after) < 0.025, output)
    local layer = gb.dia.load(path "layer.dia")
    assert.is_true(layer.values:ne(0):equal(layer:mask():ne(0)))
    assert.truthy(h.gibbous(script .. "--help"):find "%-%-seed")
  end)
end)
