-- Matrix products in a scan, which a GPU works out inside the kernels that use them. The factors hold small whole
-- numbers, so that every order of adding gives the same result, and the reference is a product of integers.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function whole(...)
  return gb.randint(-3, 3, { ... }):to "float32"
end

local function exact_product(a, b)
  local cpu_a, cpu_b = a:to("cpu"):to "int64", b:to("cpu"):to "int64"
  return cpu_a:matmul(cpu_b):to("float32"):to(gb.device())
end

-- How many of the latest scan's kernels are of this kind.
local function count_kernels(kind)
  return select(2, gb.explain():gsub("\n%-%- %d+: " .. kind, ""))
end

-- Ways to lay out a matrix. NaN lies beside those that are part of a larger one.
local layouts = {}

layouts.plain = whole

function layouts.transposed(rows, columns)
  return whole(columns, rows):t()
end

function layouts.padded(rows, columns)
  local larger = gb.full({ rows + 1, columns // 4 * 4 + 8 }, h.NAN)
  return larger[{ { 1, rows }, { 1, columns } }]:copy_(whole(rows, columns))
end

function layouts.shifted(rows, columns)
  local larger = gb.full({ columns + 2, rows + 2 }, h.NAN):t()
  return larger[{ { 2, rows + 1 }, { 2, columns + 1 } }]:copy_(whole(rows, columns))
end

h.each_device("a product in a scan #kernels", function(device)
  -- A long sort keeps each step from being compiled as a whole.
  local function scan_as_graph(step, ...)
    local keys, order = gb.range(1, 30000), gb.zeros(30000, h.I64)
    return gb.scan(function(...)
      order:copy_(keys:argsort())
      return step(...)
    end, ...)
  end

  -- A smaller chip leaves the larger of these products to cuBLAS.
  local function assert_joined(elements)
    if device ~= "cpu" and elements <= 100 * 512 then
      assert.same({ 1, 0 }, { count_kernels "product", count_kernels "matmul" })
    end
  end

  -- On 132 multiprocessors the sizes reach each tiling, with ragged tiles, and depths from less than one panel to
  -- more than the ring holds.
  for _, case in ipairs {
    { 17, 19, 18, "plain", "plain" },
    { 100, 512, 256, "plain", "plain" },
    { 100, 256, 512, "plain", "transposed" },
    { 33, 701, 45, "transposed", "shifted" },
    { 97, 333, 501, "padded", "padded" },
    { 250, 130, 499, "shifted", "transposed" },
    { 510, 101, 490, "padded", "plain" },
    { 509, 517, 507, "padded", "padded" },
    { 784, 128, 512, "transposed", "plain" },
    { 777, 90, 515, "plain", "shifted" },
  } do
    local rows, depth, columns, left, right = table.unpack(case)
    it(("of %d x %d, %s, and %d x %d, %s, is exact"):format(rows, depth, left, depth, columns, right), function()
      local a, b = layouts[left](rows, depth), layouts[right](depth, columns)
      local bias, total = whole(columns), whole(rows, columns)
      local expected = total + 3 * (exact_product(a, b) + bias):relu()
      scan_as_graph(function()
        total:add_((a:matmul(b) + bias):relu())
      end, 3)
      assert.is_true(total:equal(expected))
      assert_joined(rows * columns)
    end)
  end

  it("has a user with more operands than its registers can hold meanwhile", function()
    local a, b, total = whole(1000, 30), whole(30, 500), gb.zeros(1000, 500)
    local terms = whole(6, 1000, 500)
    scan_as_graph(function()
      total:add_(a:matmul(b) + terms[1] + terms[2] + terms[3] + terms[4] + terms[5] + terms[6])
    end, 2)
    assert.is_true(total:equal(2 * (exact_product(a, b) + terms:sum(1))))
  end)

  it("keeps all of float32's precision", function()
    local a, b = gb.randn(40, 300), gb.randn(300, 50)
    local got = scan_as_graph(function()
      return a:matmul(b)
    end, 1)
    h.close(a:to("float64"):matmul(b:to "float64"), got, 1e-6, 30) -- a sum's terms have a norm of about 17
  end)

  it("is stored too, if something else needs it", function()
    local a, b, kept = whole(30, 40), whole(40, 50), gb.zeros(30, 50)
    local doubled, sorted = scan_as_graph(function()
      local product = a:matmul(b)
      return 2 * product, product:sort(2)
    end, 2)
    local negated = scan_as_graph(function()
      return -a:matmul(b, { out = kept, alpha = 0.5 })
    end, 2)
    local expected = exact_product(a, b)
    assert.is_true(doubled[2]:equal(2 * expected))
    assert.is_true(sorted[2]:equal((expected:sort(2))))
    assert.is_true(kept:equal(expected / 2))
    assert.is_true(negated[2]:equal(-kept))
  end)

  -- Each is run as a plain loop too, from the same seed.
  local steps = {}

  steps["whose user overwrites a factor"] = function(s)
    s.a:copy_(s.a:matmul(s.b):sign())
  end

  steps["whose factor changes before it is used"] = function(s)
    local product = s.a:matmul(s.b)
    s.b:copy_((s.b:cumsum(1) % 3):floor())
    s.c:add_(product * s.b[1])
  end

  steps["that is changed in place"] = function(s)
    s.c:add_(s.a:matmul(s.b):clamp_(-5, 5))
  end

  steps["that is used transposed, or stored so"] = function(s)
    s.c:add_(s.a:matmul(s.b):t())
    s.b:t():copy_(s.a:matmul(s.a):sign())
  end

  steps["that is used in part, or summed"] = function(s)
    s.c[2]:add_(s.a:matmul(s.b)[3])
    s.c:add_(s.b:matmul(s.a):sum(1))
  end

  steps["that is added to its result"] = function(s)
    s.a:matmul(s.b, { out = s.c, beta = 1 })
  end

  steps["that meets another in one user"] = function(s)
    s.c:add_(s.a:matmul(s.b) - s.b:matmul(s.a))
  end

  steps["that is a factor of the next"] = function(s)
    local first = s.a:matmul(s.b)
    s.c:add_(first:matmul(s.b):sign() + first)
  end

  steps["that is used with draws and the step's row"] = function(s, x)
    s.c:add_(x:matmul(s.b) * gb.rand(70, 70):lt(0.5) + x)
  end

  steps["in an inner loop"] = function(s, x)
    gb.scan(function(row)
      s.c:add_(s.a:matmul(s.b) * row)
      s.a:copy_(s.c:sign())
    end, x[{ { 1, 3 } }])
  end

  for name, step in pairs(steps) do
    it(name .. " gives the loop's results", function()
      local function start()
        gb.manual_seed(2)
        return { a = whole(70, 70), b = whole(70, 70), c = whole(70, 70) }, whole(70, 70, 70)
      end
      local expected, X = start()
      for t = 1, #X do
        step(expected, X[t])
      end
      local got = start()
      scan_as_graph(function(x)
        step(got, x)
      end, X)
      for key, tensor in pairs(expected) do
        assert.is_true(tensor:equal(got[key]), key)
      end
    end)
  end
end)
