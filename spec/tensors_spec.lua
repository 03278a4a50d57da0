local array = require "spec.support.array"
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function counting(...)
  return gb.empty(...):sequence_(1)
end

h.each_device("creating tensors", function(device)
  it("from nested tables, numbers and booleans", function()
    local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6.5 } }
    assert.same(
      { { 2, 3 }, 2, 6, "float32", device, 2, 3 },
      { x:shape(), x:ndim(), x:numel(), x:dtype(), x:device(), #x, x:size(-1) }
    )
    assert.same({ { 1, 2, 3 }, { 4, 5, 6.5 } }, x:totable())
    assert.same({ {}, 4 }, { gb.tensor(4):shape(), gb.tensor(4):item() })
    assert.equal("bool", gb.tensor({ true }):dtype())
    assert.same({ { 0 }, { 2, 0 } }, { gb.tensor({}):shape(), gb.tensor({ {}, {} }):shape() })
    assert.equal(math.maxinteger, gb.tensor({ math.maxinteger }, h.I64)[1])
  end)

  it("refuses ragged, cyclic and non-numeric tables", function()
    local cycle = {}
    cycle[1] = cycle
    h.fails("data[2] must have 2 entries", gb.tensor, { { 1, 2 }, { 3 } })
    h.fails('data[1][2] must be a number, got "x"', gb.tensor, { { 1, "x" } })
    h.fails("at most 8 axes", gb.tensor, cycle)
    h.fails("gb.stack", gb.tensor, { gb.ones(1) })
    h.fails("must be a list", gb.tensor, { a = 1 })
    h.fails("range of uint8, got 256", gb.tensor, { 256 }, { dtype = "uint8" })
  end)

  it("from a shape, given either way", function()
    h.close(
      { 0, 0, 1, 1, 7, 7, 1, 0, 0, 0, 1, 0 },
      { gb.zeros(1, 2), gb.ones { 2 }, gb.full(2, 7), gb.eye(2, 3) }
    )
    assert.same({ 100000, 0 }, gb.empty(1e5, 0):shape())
    local like = gb.ones_like(gb.zeros(2, 1, { dtype = "int32" }))
    assert.same({ "int32", { { 1 }, { 1 } } }, { like:dtype(), like:totable() })
    assert.equal("float64", gb.eye(2, h.F64):dtype())
    h.fails("size must be at least 0, got -1", gb.zeros, -1)
    h.fails("whole number, got 2.5", gb.zeros, 2.5)
    h.fails("at most 8 axes", gb.zeros, 1, 1, 1, 1, 1, 1, 1, 1, 1)
    h.fails("too large", gb.zeros, 1 << 40, 1 << 40)
    h.fails("table of their own", gb.zeros, { 2, dtype = "int32" })
    h.fails(
      'dtype must be float32, float64, int64, int32, uint8 or bool, got "double"',
      gb.zeros,
      2,
      { dtype = "double" }
    )
    h.fails('unknown option "type"; the options are: dtype, device', gb.zeros, 2, { type = "int32" })
  end)

  it("as Lua's for loop counts", function()
    for _, loop in ipairs {
      { 1, 5, 1 },
      { 5, 1, -2 },
      { 3, 2, 1 },
      { 1, 2.5, 1 },
      { 0, 0.7, 0.1 },
      { 0, 0.3, 0.1 },
      { 1.0, 3, 1 },
    } do
      local expected = {}
      for value = loop[1], loop[2], loop[3] do
        expected[#expected + 1] = value
      end
      local x = gb.range(table.unpack(loop))
      h.close(expected, x, 1e-7)
      assert.equal(math.type(loop[1] + loop[3]) == "integer" and "int64" or "float32", x:dtype())
    end
    h.close({ 0.1, 0.7 }, gb.linspace(0.1, 0.7, 50, h.F64)[{ { 1, -1, 49 } }])
    h.close({ -1, 0, 1, 5 }, { gb.linspace(-1, 1, 3), gb.linspace(5, 9, 1) })
    h.close({ 0, 1, 2, 3, 10, 8 }, { gb.empty(2, 2):t():sequence_(), gb.empty(2):sequence_(10, -2) })
    h.fails("step must not be 0", gb.range, 1, 2, 0)
  end)

  it("between ends whose difference overflows", function()
    local least, most, step = math.mininteger, math.maxinteger, 1 << 43
    local up, down = gb.range(least, most, step), gb.range(most, least, -step)
    assert.same(
      { 1 << 21, most - step + 1, 1 << 21, least + step - 1 },
      { #up, up[-1], #down, down[-1] }
    )
    h.close({ -1e308, -5e307, 0, 5e307, 1e308 }, gb.linspace(-1e308, 1e308, 5, h.F64), 1e-15)
    h.close({ 1, 2 }, gb.tensor({ -1e308, 0, 1e308 }, h.F64):histogram(2))
  end)
end)

h.each_device("views", function()
  it("share memory with their base", function()
    local x = counting(2, 3, 4)
    local views = {
      x:reshape(-1, 2),
      x:flatten(),
      x:t(),
      x:transpose(1, 2),
      x:permute(3, 1, 2),
      x:unsqueeze(2):squeeze(),
      x:expand(2, -1, -1, -1),
      x:diagonal(),
      x[1]:block(1, 2, 1, 2),
      x:split(1)[1],
      x:slice(1, 1, 1),
      x:contiguous(),
      x:to "float32",
    }
    x[{ 1, 1, 1 }] = -5
    for i, view in ipairs(views) do
      assert.equal(-5, view:flatten()[1], "view " .. i)
    end
  end)

  it("arrange elements as their names say", function()
    local x = counting(2, 3)
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, x:t():totable())
    assert.same({ 1, 4, 2, 5, 3, 6 }, x:t():reshape(6):totable())
    h.close({ 1, 5, 2, 6, 4 }, { x:diagonal(), x:diagonal(1), x:diagonal(-1), x:diagonal(9) })
    h.close({ 5, 6 }, x:block(2, 1, 2, 2))
    assert.same(
      { { { 1, 2 }, { 4, 5 } }, { { 3 }, { 6 } } },
      { x:split(2, 2)[1]:totable(), x:split(2, 2)[2]:totable() }
    )
    assert.same({ { 2, 3, 1 }, { 2, 12 }, { 4, 2, 3 } }, {
      x:unsqueeze(-1):shape(),
      counting(2, 3, 4):flatten(2):shape(),
      counting(2, 3, 4):permute({ 3, 1, 2 }):shape(),
    })
    local seen = {}
    for i, row in x:rows() do
      seen[i] = row:totable()
    end
    assert.same(x:totable(), seen)
  end)

  it("reshape any strides correctly", function()
    local base = counting(4, 6, 10)
    for _, view in ipairs {
      base,
      base[{ {}, {}, { 1, 5 } }],
      base[{ { 1, 4, 2 } }],
      base:transpose(1, 2),
      base[{ {}, { -1, 1, -1 } }],
    } do
      for _, shape in ipairs { { -1 }, { 2, -1, 5 }, { -1, 1, 10 }, { 2, 2, 3, -1 } } do
        h.close(view:totable(), view:reshape(shape):totable())
      end
    end
  end)

  it("refuse impossible arguments", function()
    local x = counting(2, 3)
    h.fails("gb.reshape: the new shape must hold the 6 elements of 2x3, got 4x-1", gb.reshape, x, 4, -1)
    h.fails("only one size may be -1", gb.reshape, x, -1, -1)
    h.fails("axis 1 twice", gb.permute, x, 1, 1)
    h.fails("must have size 1", gb.squeeze, x, 1)
    h.fails("must broadcast", gb.expand, x, 2, 4)
    h.fails("must lie inside", gb.block, x, 2, 2, 1, 1)
    h.fails("exactly 1 element", gb.item, x)
    h.fails("gb.t: takes at most 1 argument, got 2", gb.t, x, 1)
    h.fails("gb.flip: takes at most 2 arguments, got 3", gb.flip, x, 1, 2)
  end)
end)

h.each_device("copies", function()
  it("are separate from their source", function()
    local x = counting(2, 2)
    local copies =
      { x:clone(), x:copy(), gb.tensor(x), x:t():contiguous():t(), x:to "float64", gb.zeros(2, 2):copy_(x) }
    x:fill_(0)
    for _, copy in ipairs(copies) do
      h.close({ 1, 2, 3, 4 }, copy)
    end
  end)

  it("join, flip, roll and cut triangles", function()
    local x = counting(2, 3)
    h.close({ 1, 2, 3, 4, 5, 6, 1, 2, 3 }, gb.cat { x, x[{ { 1, 1 } }], gb.zeros(0, 3) })
    h.close({ 1, 2, 3, 0, 4, 5, 6, 0 }, gb.cat({ x, gb.zeros(2, 1, h.I64) }, -1))
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, gb.stack({ x[1], x[2] }, 2):totable())
    h.close({ 3, 2, 1, 6, 5, 4, 6, 5, 4, 3, 2, 1 }, { x:flip(2), x:flip() })
    h.close({ 3, 1, 2, 6, 4, 5, 2, 3, 4, 5, 6, 1 }, { x:roll(4, 2), x:roll(-1) })
    h.close({ 1, 0, 0, 4, 5, 0, 0, 2, 3, 0, 0, 6 }, { x:tril(), x:triu(1) })
    h.fails("got 2x3 in list[1] and 3x2 in list[2]", gb.cat, { x, x:t() })
    h.fails("at least one tensor", gb.stack, {})
  end)
end)

h.each_device("printing", function(device)
  it("aligns values and names the type, shape and device", function()
    assert.equal(
      "{{  1, -20},\n {0.5, nan}}\n[float32 2x2 on " .. device .. "]",
      tostring(gb.tensor { { 1, -20 }, { 0.5, h.NAN } })
    )
    assert.equal("true [bool () on " .. device .. "]", tostring(gb.tensor(true)))
    assert.equal("{} [float32 0x3 on " .. device .. "]", tostring(gb.zeros(0, 3)))
  end)

  it("shows only the corners of a large tensor", function()
    assert.equal(
      "{   1,    2,    3, ..., 1999, 2000, 2001} [int64 2001 on " .. device .. "]",
      tostring(gb.range(1, 2001))
    )
    assert.is_true(#tostring(gb.ones(1):expand(1e6, 1e6)) < 400)
  end)
end)

h.each_device("gb.matmul", function()
  local function product(a, b, shape)
    local inner = a.shape[#a.shape]
    return array.new(shape, function(index)
      local left, right, sum = table.move(index, 1, #index, 1, {}), table.move(index, 1, #index, 1, {}), 0
      for k = 1, inner do
        left[#index], right[#index - 1] = k, k
        sum = sum + array.get(a, left) * array.get(b, right)
      end
      return sum
    end).values
  end

  local function small()
    return math.random(-9, 9)
  end

  it("multiplies matrices and batches of any layout and type", function()
    local cases = {
      { { 5, 7 }, { 7, 3 }, { 5, 3 } },
      { { 1, 7 }, { 7, 3 }, { 1, 3 } },
      { { 5, 7 }, { 7, 1 }, { 5, 1 } },
      { { 5, 1 }, { 1, 3 }, { 5, 3 } },
      { { 2, 4, 3 }, { 3, 5 }, { 2, 4, 5 } },
      { { 2, 1, 4, 3 }, { 3, 3, 2 }, { 2, 3, 4, 2 } },
      { { 2, 0 }, { 0, 3 }, { 2, 3 } },
    }
    for _, case in ipairs(cases) do
      local a, b = array.new(case[1], small), array.new(case[2], small)
      local expected = product(a, b, case[3])
      for _, dtype in ipairs { "float32", "float64", "int32" } do
        local x, y = array.tensor(a, dtype), array.tensor(b, dtype)
        assert.same({ case[3], dtype }, { x:matmul(y):shape(), x:matmul(y):dtype() })
        h.close(expected, x:matmul(y))
        h.close(expected, x:transpose(-1, -2):clone():transpose(-1, -2):matmul(y:t():clone():t()))
        h.close(expected, gb.stack({ x, x }, -1):t()[1]:t():matmul(y:to "float32"))
      end
    end
  end)

  it("takes vectors", function()
    local m, v = counting(2, 3), gb.tensor { 1, 0, -1 }
    assert.same(
      { { -2, -2 }, { -2, -2 }, 2 },
      { m:matmul(v):totable(), v:matmul(m:t()):totable(), v:matmul(v):totable() }
    )
    assert.equal(-2, v:dot(m[1]))
    assert.equal(65025, gb.full(1, 255, { dtype = "uint8" }):dot(gb.full(1, 255, { dtype = "uint8" })))
    h.close({ 1, 2, 3, 0, 0, 0, -1, -2, -3 }, v:outer(m[1]))
  end)

  it("blends into any destination, even an operand", function()
    local a = counting(2, 2)
    h.close({ 15, 21, 31, 45 }, a:matmul(a, { out = gb.full({ 2, 2 }, 2), alpha = 2, beta = 0.5 }))
    h.close({ 7, 10, 15, 22 }, a:matmul(a, { out = gb.full({ 2, 2 }, h.NAN) }))
    h.close({ 8, 11, 16, 23 }, a:matmul(a, { out = gb.ones(2, 2, h.F64):t(), beta = 1 }))
    h.close({ 8, 12, 18, 26 }, a:matmul(a, { out = a, beta = 1 }))
    h.fails(
      "gb.matmul: the columns of the first must match the rows of the second, got shapes 2x2 and 3",
      gb.matmul,
      a,
      gb.ones(3)
    )
  end)

  it("is true float32 unless asked", function()
    local a = gb.eye(256) * (1 + 2 ^ -20)
    assert.is_true(gb.equal(a, a:matmul(gb.eye(256))))
    assert.is_true(gb.allclose(a, a:matmul(gb.eye(256), { precision = "tf32" })))
    h.fails("precision must be", gb.matmul, a, a, { precision = "half" })
  end)
end)

describe("gb.tensor", function()
  it("refuses at once a few tables that nest to too many", function()
    local nested = {}
    for _ = 1, 7 do
      local inner = nested
      nested = h.list(100, function()
        return inner
      end)
    end
    h.fails("at most 2147483647 innermost tables", gb.tensor, nested)
  end)
end)
