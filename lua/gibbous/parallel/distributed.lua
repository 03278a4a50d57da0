-- gb.distributed: the ranks of an MPI job. Without a launcher there is one.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local ranks = require "gibbous.parallel.ranks"
local gb = core.gb

local distributed = {}

---@return integer
function distributed.rank()
  return (ranks.place())
end

---@return integer
function distributed.size()
  return (select(2, ranks.place()))
end

---@param X gibbous.Tensor
---@return gibbous.Tensor
function distributed.shard(X)
  local n, rank, size = #check.ndim(X, "X", 1, true), ranks.place()
  local before = (rank - 1) * (n // size) + math.min(rank - 1, n % size)
  return core.narrow(X, 1, before + 1, n // size + (rank <= n % size and 1 or 0))
end

---@param x gibbous.Tensor
---@param operation? "sum"|"mean"|"prod"|"min"|"max"
---@return gibbous.Tensor
function distributed.all_reduce_(x, operation)
  local _ <close> = ranks.guard()
  operation = check.choice(operation, "operation", { "sum", "mean", "prod", "min", "max" })
  if operation == "mean" then
    return ranks.all_reduce_(check.float(x, "x"), "sum"):div_(distributed.size())
  end
  return ranks.all_reduce_(check.tensor(x, "x"), operation --[[@as any]])
end

---@param x gibbous.Tensor
---@param root? integer
---@return gibbous.Tensor
function distributed.broadcast_(x, root)
  local _ <close> = ranks.guard()
  return ranks.broadcast_(check.tensor(x, "x"), check.integer(root or 1, "root", 1, distributed.size()))
end

---@param x gibbous.Tensor|number
---@return gibbous.Tensor
function distributed.all_gather(x)
  local _ <close> = ranks.guard()
  local rows = type(x) == "number"
      and gb.tensor(x, { dtype = math.type(x) == "float" and "float64" or "int64" })
    or check.tensor(x, "x")
  return ranks.all_gather(rows:ndim() == 0 and rows:reshape(1) or rows)
end

function distributed.barrier()
  ranks.agree "is at a barrier"
end

local COLLECTIVE = {
  [distributed.all_reduce_] = true,
  [distributed.broadcast_] = true,
  [distributed.all_gather] = true,
  [distributed.barrier] = true,
}

-- A call with too many arguments is refused before its function can set a guard.
core.set_surplus_guard(function(f, ...)
  local arguments = table.pack(...)
  local guard = COLLECTIVE[f] and ranks.guard() or nil
  for i = 1, arguments.n do
    guard = guard or ranks.guard_if_asked(arguments[i])
  end
  return guard
end)

return require("gibbous.support.publish").table("gb.distributed.", distributed)
