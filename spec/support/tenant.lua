-- What each Lua state of states_spec.lua does. A round's result is text that depends on the seed and on every
-- earlier round, and on nothing that another state does.
local gb = require "gibbous"

local tenant = {}

local seed, folder, weights
local work = {}

local learn = gb.fuse(function(x, rate)
  local y = (weights * x):sum(2, { keepdims = true })
  weights:add_(rate * y * (x - y * weights))
end)

function work.fuse()
  learn(gb.randn(16), 0.01)
  return weights
end

function work.scan()
  local in_one_kernel, as_a_graph = gb.zeros(16), gb.ones(8, 1)
  gb.scan(function(x)
    in_one_kernel:mul_(0.5):add_(x)
  end, gb.rand(50, 16))
  local square = weights:matmul(weights:t())
  gb.scan(function()
    as_a_graph:copy_((square:matmul(as_a_graph) + gb.rand(8, 1)):sin())
  end, 200)
  return gb.cat { in_one_kernel, as_a_graph:flatten() }
end

function work.draws()
  return gb.cat { gb.randperm(300):to "float32", gb.randn(300):sort() }
end

function work.matmul()
  local a = gb.randn(96, 96, { dtype = "float64" })
  return gb.linalg.solve(a:matmul(a:t()) + gb.eye(96), a[1])
end

function work.routines()
  local X = gb.randn(200, 4)
  return gb.cat { gb.kmeans(X, 3, { iterations = 2 }).centers, gb.corrcoef(X) }
end

function work.files()
  local x, copies = gb.randint(0, 255, { 8, 8 }):to "float32", {}
  for i, extension in ipairs { "npy", "csv", "csv.gz", "png" } do
    local path = ("%s/%d.%s"):format(folder, seed, extension)
    gb.save(path, x)
    copies[i] = gb.load(path, { dtype = "float32" })
  end
  local archive = ("%s/%d.npz"):format(folder, seed)
  gb.save(archive, { x = x })
  return gb.cat(copies) + gb.load(archive).x:sum()
end

-- Each message holds the seed, so that another state's would show.
function work.errors()
  local calls = {
    function()
      return gb.ones(seed + 1) + gb.ones(9)
    end,
    function()
      return gb.ones(3):index_select(gb.tensor({ 10 + seed }, { dtype = "int64" })):sum()
    end,
    function()
      return gb.load(("%s/missing-%d.npy"):format(folder, seed))
    end,
  }
  local messages = {}
  for i, call in ipairs(calls) do
    local ok, message = pcall(call)
    messages[i] = assert(not ok and message, "it should have failed")
  end
  return messages
end

function tenant.begin(device, its_seed, its_folder)
  seed, folder = its_seed, its_folder
  gb.set_device(device)
  gb.manual_seed(seed)
  weights = gb.randn(8, 16) * 0.1
end

local ORDER = { "fuse", "scan", "draws", "matmul", "routines", "files", "errors" }

function tenant.rounds(count)
  local lines = {}
  for _ = 1, count do
    for _, name in ipairs(ORDER) do
      local result = work[name]()
      local values = gb.is_tensor(result) and result:flatten():totable() or result
      for i, value in ipairs(values) do
        values[i] = ("%q"):format(value)
      end
      lines[#lines + 1] = ("%s: %s\n"):format(name, table.concat(values, " "))
    end
  end
  return table.concat(lines)
end

return tenant
