-- inv, det, qr and eig, and batches. Sizes lie on both sides of 4 and of 16, where the code that runs changes.
local core = require "gibbous.core"
local gb = require "gibbous"
local h = require "spec.support.helpers"

local F64, linalg = h.F64, gb.linalg

local function wide(values)
  return gb.tensor(values, F64)
end

local function identities(like)
  return gb.eye(like:size(-1), F64):expand(like:shape())
end

local function transposed(x)
  return x:transpose(-2, -1)
end

-- By the definition: expansion along the first row.
local function expanded(rows)
  local sum = #rows == 0 and 1 or 0
  for j = 1, #rows do
    local minor = h.matrix(#rows - 1, #rows - 1, function(i, k)
      return rows[i + 1][k < j and k or k + 1]
    end)
    sum = sum + (-1) ^ (j + 1) * rows[1][j] * expanded(minor)
  end
  return sum
end

-- Checks A·v = λ·v for vectors of length 1, and returns the values.
local function check_eig(A, context)
  local re, im, x, y = linalg.eig(A)
  local row_re, row_im = re:unsqueeze(-2), im:unsqueeze(-2)
  local size = A:abs():max() * A:size(-1)
  h.close({ x * row_re - y * row_im, x * row_im + y * row_re }, { A:matmul(x), A:matmul(y) }, 1e-13, size, context)
  h.close(gb.ones_like(re), x:hypot(y):norm2(-2), 1e-14, 1, context)
  assert.is_true(re:diff(-1):ge(0):all(), context)
  return re, im
end

h.each_device("gb.linalg on batches", function()
  it("solves and inverts each matrix #kernels", function()
    for _, shape in ipairs { { 1, 1, 1 }, { 70, 3, 3 }, { 2, 3, 7, 7 }, { 3, 20, 20 }, { 2, 70, 70 }, { 16, 16 } } do
      local A = gb.randn(shape, F64)
      h.close(identities(A), A:matmul(linalg.inv(A)), 1e-10)
      local B = A:narrow(1, 1, -1) * 2 + 1
      h.close(B, A:matmul(linalg.solve(A, B)), 1e-10)
    end
    local A, many = gb.randn(5, 5, F64), gb.randn(5, 100, F64)
    h.close(many, A:matmul(linalg.solve(A, many)), 1e-10)
  end)

  it("broadcasts the batches, and takes one vector for all", function()
    local A, B, b = gb.randn(2, 1, 3, 3), gb.randn(4, 3, 2), gb.randn(3)
    local X = linalg.solve(A, B)
    assert.same({ "float32", { 2, 4, 3, 2 } }, { X:dtype(), X:shape() })
    h.close(linalg.solve(A[{ 2, 1 }], B[3]), X[{ 2, 3 }])
    h.close(linalg.solve(A[{ 2, 1 }], b), linalg.solve(A, b)[2])
    h.fails("the batches of A and B must broadcast", linalg.solve, gb.randn(2, 3, 3), B)
    h.fails("pass B:unsqueeze(-1)", linalg.solve, gb.randn(2, 3, 3), gb.ones(2, 3))
  end)

  it("takes a matrix in odd units beside ordinary ones", function()
    local A = wide { { { 2, 0 }, { 0, 4 } }, { { 1, 1e20 }, { 1, 1 } } }
    h.close({ 1, 1, 1, 1 }, linalg.solve(A, wide { { { 2 }, { 4 } }, { { 1e20 }, { 2 } } }), 1e-15)
    h.close({ 0.5, 0, 0, 0.25, -1e-20, 1, 1e-20, -1e-20 }, linalg.inv(A), 1e-15, 0)
  end)

  it("names the matrix that is singular, or is not finite", function()
    local A = gb.randn(2, 3, 3, 3)
    A[{ 2, 1 }] = gb.range(1, 9):reshape(3, 3)
    h.fails("must not be singular; gb.linalg.lstsq takes one that is (matrix 2, 1 of", linalg.inv, A)
    h.fails("must not be singular", linalg.inv, A[{ 2, 1 }])
    A[{ 1, 3, 2, 2 }] = h.INF
    for _, name in ipairs { "inv", "det", "slogdet", "qr", "eig", "eigvals" } do
      h.fails("A must hold finite numbers, of magnitudes up to 1e150 (matrix 1, 3 of", linalg[name], A)
      h.fails("a matrix of 1 to", linalg[name], gb.zeros(0, 2, 2))
    end
    h.fails("A must be square", linalg.det, gb.ones(4, 2, 3))
  end)

  it("gives in a scan what it gives outside", function()
    local A = gb.randn(2, 3, 5, 5, F64)
    local function all(a)
      return linalg.inv(a), linalg.det(a), linalg.det(a[1]), (linalg.qr(a)), select(3, linalg.eig(a))
    end
    local stacks = { gb.scan(all, A) }
    for i, result in ipairs { all(A[2]) } do
      h.close(result, stacks[i][2], 1e-12)
    end
  end)
end)

h.each_device("gb.linalg.det", function()
  it("is the sum over permutations", function()
    for n = 1, 6 do
      local A = gb.randn(3, n, n, F64)
      local expected = wide { expanded(A[1]:totable()), expanded(A[2]:totable()), expanded(A[3]:totable()) }
      h.close({ expected, expected[2] }, { linalg.det(A), linalg.det(A[2]) }, 1e-13)
      h.close({ expected:sign(), expected:abs():log() }, { linalg.slogdet(A) }, 1e-12)
    end
  end)

  it("is that of the diagonal, when the rows of a triangle are reversed", function()
    local A = (gb.randn(19, 19, F64):triu(1) + 2 * gb.eye(19, F64)):flip(1)
    h.close(-2 ^ 19, linalg.det(A))
  end)

  it("is 0 for a singular matrix, and overflows only if the answer does", function()
    assert.same({ 0, 0, -h.INF }, { linalg.det(gb.ones(3, 3)), linalg.slogdet(gb.ones(3, 3)) })
    h.close(1, linalg.det(gb.eye(6, F64) * wide { 1e149, 1e149, 1e149, 1e-149, 1e-149, 1e-149 }), 1e-15)
    local A = gb.eye(20, F64) * 1e100
    h.close({ h.INF, 1, 2000 * math.log(10) }, { linalg.det(A), linalg.slogdet(A) }, 1e-15)
  end)
end)

h.each_device("gb.linalg.qr", function()
  local function check_qr(A)
    local q, r = linalg.qr(A)
    local products = transposed(q):matmul(q)
    assert.equal(math.min(A:size(-2), A:size(-1)), q:size(-1))
    h.close(A, q:matmul(r), 1e-13, A:abs():max())
    h.close(identities(products), products, 1e-13)
    assert.is_true(r:equal(r:triu()) and r:triu():tril():ge(0):all())
  end

  it("gives orthonormal columns and a triangle, at any shape", function()
    for _, shape in ipairs { { 1, 1 }, { 5, 1 }, { 1, 5 }, { 70, 4, 3 }, { 2, 5, 9 }, { 2, 40, 9 }, { 9, 40 } } do
      check_qr(gb.randn(shape, F64))
    end
  end)

  it("takes dependent columns, and tiny ones", function()
    for _, n in ipairs { 3, 20 } do
      check_qr(gb.ones(n, n, F64))
      check_qr(gb.zeros(n, n, F64))
      check_qr(gb.randn(n, n, F64) * 1e-200)
    end
  end)
end)

h.each_device("gb.linalg.eig", function()
  it("gives values and vectors that satisfy their equation", function()
    for _, shape in ipairs { { 1, 1 }, { 70, 2, 2 }, { 2, 9, 4, 4 }, { 6, 9, 9 }, { 16, 16 }, { 2, 20, 20 } } do
      local A = gb.randn(shape, F64)
      local re, im = check_eig(A)
      h.close({ re, im }, { linalg.eigvals(A) }, 1e-11)
      h.close((A * identities(A)):sum { -2, -1 }, re:sum(-1), 1e-12)
    end
  end)

  it("finds the roots of 1 in a cycle, which plain shifts never would", function()
    for _, n in ipairs { 2, 3, 4, 7, 16, 130 } do
      local re, im = check_eig(gb.eye(n, F64):roll(1, 1))
      local angles = gb.range(1, n, F64) * (2 * math.pi / n)
      h.close({ angles:cos():sort(), angles:sin():sort() }, { re, im:sort() }, 1e-13)
    end
  end)

  it("keeps a triangle's values exact, though it has too few vectors", function()
    for _, n in ipairs { 2, 5, 16 } do
      local chain = gb.ones(n, n, F64):tril()
      for _, A in ipairs { chain, chain:t(), chain:tril(-1), chain * 0 } do
        h.close({ A:diagonal(), gb.zeros(n) }, { check_eig(A) })
      end
    end
  end)

  it("does not depend on units", function()
    local A, units = gb.randn(6, 6, F64), wide { 1e-30, 1, 1e12, 1e-5, 1e30, 3 }
    local re, im = linalg.eigvals(A)
    h.close({ re, im }, { linalg.eigvals(A * units / units:unsqueeze(2)) }, 1e-12)
    for _, scale in ipairs { 1e-200, 1e140 } do
      h.close({ re * scale, im * scale }, { check_eig(A * scale) }, 1e-12, scale)
    end
  end)

  it("takes matrices of a few small integers, which have repeated values", function()
    for n = 3, 7 do
      check_eig(gb.randint(-1, 1, { 40, n, n }, F64) * gb.rand(40, n, n):lt(0.6), "n = " .. n)
    end
  end)

  it("makes the largest element of each vector real and positive", function()
    local root = math.sqrt(0.5)
    local re, im, x, y = linalg.eig(gb.tensor { { 0, -2 }, { 2, 0 } })
    assert.equal("float32", x:dtype())
    h.close({ 0, 0, -2, 2, root, root, 0, 0, 0, 0, root, -root }, { re, im, x, y }, 1e-7)
  end)
end)

h.each_device("a matrix times its transpose", function()
  it("is exactly symmetric, across panels and tiles", function()
    local gram = require "gibbous.linalg.gram"
    for _, x in ipairs { gb.randn(3, 257, F64), gb.randn(33, 1, F64), gb.randn(300, 2, F64):t() } do
      for _, of_rows in ipairs { false, true } do
        local products = gram(x, of_rows)
        assert.is_true(products:equal(products:t()))
        assert.is_true(products:allclose(of_rows and x:matmul(x:t()) or x:t():matmul(x)))
      end
    end
    local long = gb.randint(-3, 3, { 8000, 531 }):to "float64" -- a GPU takes less in one panel
    assert.is_true(gram(long):equal(long:t():matmul(long)))
  end)
end)

h.each_device("the code for small matrices", function()
  it("takes those that a GPU gives it, with more rows than a block has threads", function()
    local A = gb.randn(270, 270, F64)
    local factors, pivots, x = A:t():clone(), gb.zeros(270, F64), gb.ones(1, 270, F64)
    core.routines.factorize_small("float64", "lu", factors, x, pivots, {})
    core.routines.factorize_small("float64", "lu_solve", factors, x, pivots, {})
    h.close(gb.ones(270), A:matmul(x[1]), 1e-9)
  end)
end)

if h.with_python("numpy", "gb.linalg beside NumPy #process") then
  h.each_device("gb.linalg beside NumPy #process", function()
    local path = h.temporary_folder()

    it("gives the same results, once signs and orders are fixed", function()
      local inputs = { small = gb.randn(3, 6, 6, F64), large = gb.randn(2, 40, 40, F64) }
      local peer = h.python(
        path,
        inputs,
        [[
for name in ("small", "large"):
    A = globals()[name]
    q, r = np.linalg.qr(A)
    signs = np.sign(np.diagonal(r, axis1=1, axis2=2))
    values, vectors = np.linalg.eig(A)
    order = values.argsort()
    values, vectors = np.take_along_axis(values, order, 1), np.take_along_axis(vectors, order[:, None], 2)
    largest = np.take_along_axis(vectors, abs(vectors).argmax(1)[:, None], 1)
    vectors = vectors * abs(largest) / largest
    parts = (np.linalg.inv(A), np.linalg.det(A), q * signs[:, None], r * signs[:, :, None], values.real, values.imag,
             vectors.real, vectors.imag)
    out[name] = np.concatenate([part.ravel() for part in parts])]]
      )
      for name, A in pairs(inputs) do
        h.close(peer[name], { linalg.inv(A), linalg.det(A), { linalg.qr(A) }, { linalg.eig(A) } }, 1e-10, 1, name)
      end
    end)
  end)
end
