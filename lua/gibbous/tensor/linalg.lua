-- gb.linalg: factorisations of one matrix, computed in float64 and returned in the input's float type.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

local F64 = { dtype = "float64" }
local linalg = {}

---@param value any
---@param what string
---@param square? boolean
---@return gibbous.Tensor
local function check_matrix(value, what, square)
  if check.ndim(value, what, 2):numel() == 0 or value:numel() >= 1 << 31 then
    core.expected(value, what, "a matrix of 1 to 2^31 - 1 elements")
  elseif square and #value ~= value:size(2) then
    core.expected(value, what, "square")
  end
  return check.finite_rows(value, what)
end

---@param A any
---@return gibbous.Tensor copy in float64
local function symmetric(A)
  local a = gb.tensor(check_matrix(A, "A", true), F64)
  if (a - a:t()):abs():max() > 1e-4 * a:abs():max() then
    check.fail "A must be symmetric; use (A + A:t()) / 2 if it only nearly is"
  end
  return a
end

---Right-hand sides as the columns of a matrix, and the shape and type that their solutions should have.
---@param A gibbous.Tensor
---@param B any
---@return gibbous.Tensor
---@return fun(solutions: gibbous.Tensor): gibbous.Tensor
local function right_sides(A, B)
  if #check.ndim(B, "B", 1, true) ~= #A then
    check.fail("B must have the %d rows of A, got shape %s", #A, check.describe(B:shape()))
  end
  check.together(A, B)
  return check_matrix(B:ndim() == 1 and B:unsqueeze(2) or B, "B"),
    function(solutions)
      return (B:ndim() == 1 and solutions:flatten() or solutions):to(check.float_dtype(A, B))
    end
end

---Factorises in place: see src/routines/linalg/factoring.h.
---@param kind "solve"|"cholesky"|"eigh"|"svd"
---@param a gibbous.Tensor
---@param b gibbous.Tensor
---@param values gibbous.Tensor
---@return integer info LAPACK's, 0 for success
local function factorize(kind, a, b, values)
  return core.routines.factorize("float64", kind, a, b, values, {}):item()
end

---X such that A·X = B.
---@param A gibbous.Tensor n × n
---@param B gibbous.Tensor n, or n × r
---@return gibbous.Tensor
function linalg.solve(A, B)
  local columns, deliver = right_sides(check_matrix(A, "A", true), B)
  local a, b = gb.tensor(A:t(), F64), gb.tensor(columns:t(), F64)
  if factorize("solve", a, b, b) ~= 0 then
    check.fail "A must not be singular; gb.linalg.lstsq takes one that is"
  end
  return deliver(b:t())
end

---The lower triangular L with L·Lᵀ = A.
---@param A gibbous.Tensor
---@return gibbous.Tensor
function linalg.cholesky(A)
  local a = symmetric(A)
  local failed = factorize("cholesky", a, a, a)
  if failed ~= 0 then
    check.fail("A must be positive definite, and its leading %d x %d block is not", failed, failed)
  end
  return a:tril():to(check.float_dtype(A))
end

---Libraries differ on a vector's sign, so each row's largest element is made positive.
---@param rows gibbous.Tensor
---@return gibbous.Tensor signs a column
local function orientation(rows)
  return rows:gather(rows:abs():argmax(2, { keepdims = true }), 2):sign()
end

---@param A gibbous.Tensor symmetric
---@return gibbous.Tensor values ascending
---@return gibbous.Tensor vectors one in each column
function linalg.eigh(A)
  local a = symmetric(A)
  local values = gb.zeros_like(a[1])
  if factorize("eigh", a, a, values) ~= 0 then
    check.fail "the eigenvalues did not converge"
  end
  return values:to(check.float_dtype(A)), a:mul_(orientation(a)):t():to(check.float_dtype(A))
end

---The thin decomposition A = u·diag(s)·vt.
---@param A gibbous.Tensor m × n
---@return gibbous.Tensor u m × min(m, n)
---@return gibbous.Tensor s descending
---@return gibbous.Tensor vt min(m, n) × n
function linalg.svd(A)
  local wide = #check_matrix(A, "A") < A:size(2)
  local a = gb.tensor(wide and A or A:t(), F64)
  local b = gb.zeros(#a, #a, { dtype = "float64", device = a:device() })
  local values, dtype = gb.zeros_like(b[1]), check.float_dtype(A)
  if factorize("svd", a, b, values) ~= 0 then
    check.fail "the singular values did not converge"
  end
  local ut, vt = wide and b:t() or a, wide and a or b:t()
  local signs = orientation(vt)
  return (ut * signs):t():to(dtype), values:to(dtype), (vt * signs):to(dtype)
end

---The X that brings A·X nearest to B; of several, the shortest.
---@param A gibbous.Tensor m × n
---@param B gibbous.Tensor m, or m × r
---@param options? { rcond?: number } singular values up to this share of the largest count as 0
---@return gibbous.Tensor
function linalg.lstsq(A, B, options)
  local columns, deliver = right_sides(check_matrix(A, "A"), B)
  local a, b = A:to "float64", columns:to "float64"
  local rcond = check.options(options, "rcond").rcond
  rcond = rcond or math.max(math.max(#A, A:size(2)) * 2 ^ -52, A:dtype() == "float32" and 2 ^ -23 or 0)
  local u, s, vt = linalg.svd(a)
  local inverse = gb.where(s:gt(check.finite(rcond, "rcond") * s[1]), 1 / s, 0):unsqueeze(2)
  local x = vt:t():matmul(inverse * u:t():matmul(b))
  return deliver(x + vt:t():matmul(inverse * u:t():matmul(b - a:matmul(x)))) -- refined once
end

return require("gibbous.support.publish").table("gb.linalg.", linalg)
