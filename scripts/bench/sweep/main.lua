-- The sweep: times each call of rows/ at several shapes, then has a peer do the same, and compares the results.
local gb = require "gibbous"
local folder = arg[0]:match "^(.*)/" or "."
package.path = folder .. "/../?.lua;" .. package.path
local cases = require "sweep.cases"
local digest = require "sweep.digest"
local inputs = require "sweep.inputs"
local measure = require "measure"

local parser = require "argparse"("make bench ONLY=sweep", "Times everyday calls beside PyTorch, or NumPy and SciPy.")
parser:argument("functions", "Only these, as in `sort linalg.svd nn.*`."):args "*"
parser:option("--peer", "By default torch on a GPU, and numpy on the CPU."):choices { "torch", "numpy" }
parser:flag("--no-peers", "Time gibbous alone.")
parser:flag("--check", "Only compare the results, at tiny sizes.")
parser:flag("--cpu-time", "Count the process's CPU time, for a busy machine. Set OMP_NUM_THREADS=1 too.")
parser:option("--jobs", "How many processes fill the kernel cache first.", measure.on_gpu and "8" or "0", tonumber)
parser:option("--warm", "Be that one of those processes.", nil, tonumber):hidden(true)
local options = parser:parse()
local peer = options.peer or measure.on_gpu and "torch" or "numpy"

-- peer.py times by the same rule. A CPU's caches take some tens of calls to settle, so its batches are longer.
local BATCH_SECONDS, BATCHES, SLOW_SECONDS = measure.on_gpu and 0.002 or 0.01, 5, 0.03

---@return sweep.Row[]
local function chosen_rows()
  local chosen, used = {}, {}
  for _, row in ipairs((require "sweep.rows"(folder .. "/rows"))) do
    local wanted = #options.functions == 0
    for _, name in ipairs(options.functions) do
      if row.name:find("^" .. name:gsub("%*", ".*") .. "$") and row.calls[peer] ~= "-" then
        wanted, used[name] = true, true
      end
    end
    chosen[#chosen + 1] = wanted and row.calls[peer] ~= "-" and row or nil
  end
  for _, name in ipairs(options.functions) do
    if not used[name] then
      parser:error(("the sweep has no row for %s beside %s"):format(name, peer))
    end
  end
  return chosen
end

---Runs this script again in several processes, each of which calls its share of the rows once.
local function warm_kernel_cache()
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  local words, pipes = {}, {}
  for i = first, #arg do
    words[#words + 1] = measure.quote(arg[i])
  end
  for job = 1, options.jobs do
    pipes[job] = assert(io.popen(("OMP_NUM_THREADS=1 %s --warm %d"):format(table.concat(words, " "), job)))
  end
  for _, pipe in ipairs(pipes) do
    assert(pipe:close(), "a process that was filling the kernel cache failed")
  end
end

---The median seconds for one call, which has been made once already.
---@param call fun(): any
---@return number
local function time(call)
  local function batch(count)
    local started = os.clock()
    local seconds = gb.time(function()
      for _ = 1, count do
        call()
      end
    end)
    return math.max(options.cpu_time and os.clock() - started or seconds, 1e-6) / count
  end
  local once = math.min(batch(1), batch(1)) -- a second call may still load a kernel, as an optimiser's does
  if once > SLOW_SECONDS then
    return once
  end
  local samples = {}
  for i = 1, BATCHES do
    samples[i] = batch(math.ceil(BATCH_SECONDS / once))
  end
  return measure.median(samples)
end

---@param case sweep.Case
local function run(case)
  local call = cases.compile(case)
  local result = call()
  case.digest, case.gives_number = digest.of(result), not gb.is_tensor(result)
  case.seconds = not (options.check or options.warm) and time(call) or nil
end

---Leaves the peer a line for each of its calls, and a file for each input.
---@param list sweep.Case[]
---@param shared string a folder
local function write_for_peer(list, shared)
  local file <close> = assert(io.open(shared .. "/cases.tsv", "w"))
  local saved = {}
  for i, case in ipairs(list) do
    local calls = case.fault and "" or case.row.calls[peer] .. " OR "
    for code in calls:gmatch "(.-) OR " do
      for name, tensor in pairs(cases.inputs(case, code)) do
        local path = ("%s/%s %s.npy"):format(shared, case.kind, name)
        if not saved[path] then
          gb.save(path, inputs.INDICES[name] and tensor - 1 or tensor)
          saved[path] = true
        end
      end
      local shape, axis = table.concat(case.shape, " "), (case.axis or 1) - 1
      local notes = (case.row.indices and "indices " or "") .. (case.gives_number and "number" or "")
      file:write(table.concat({ i, case.kind, shape, axis, notes, code }, "\t"), "\n")
    end
  end
end

---A case's first answer decides whether it is right. A later one counts if it is right and faster.
---@param case sweep.Case
---@param seconds? number
---@param text string the peer's digest, or without `seconds` its error
local function take_answer(case, seconds, text)
  if not seconds then
    case.fault = "the peer failed: " .. text
    return
  end
  local theirs = {}
  for word in text:gmatch "%S+" do
    theirs[#theirs + 1] = tonumber(word) or (0 / 0)
  end
  local difference = digest.difference(case.digest, theirs, case.row.random)
  if not difference then
    case.peer_seconds = math.min(case.peer_seconds or seconds, seconds)
  elseif not case.peer_seconds then
    case.fault = case.fault or difference
  end
end

---@param list sweep.Case[]
local function run_peer(list)
  local maker <close> = assert(io.popen "mktemp -d")
  local shared = assert(maker:read "l")
  local _ <close> = setmetatable({}, {
    __close = function()
      os.execute("rm -r " .. measure.quote(shared))
    end,
  })
  write_for_peer(list, shared)
  gb.empty_cache()
  local clock = options.check and "none" or options.cpu_time and "process_time" or "perf_counter"
  local script = measure.quote(folder .. "/peer.py")
  local command = ("python3 %s %s %s %s %s"):format(script, peer, gb.device(), clock, measure.quote(shared))
  local pipe = assert(io.popen(command))
  for line in pipe:lines() do
    local i, seconds, text = line:match "^(%d+)\t(%S+)\t(.*)"
    take_answer(list[tonumber(i)], tonumber(seconds), text)
  end
  assert(pipe:close(), ("Python could not run %s; PEERS=no times gibbous alone"):format(peer))
end

local list = cases.of(chosen_rows(), options.check and 3 or measure.on_gpu and 1 or 2)
if not options.warm then
  warm_kernel_cache()
end
for _, case in ipairs(list) do
  if not options.warm or case.number % options.jobs == options.warm - 1 then
    local ok, message = pcall(run, case)
    if not ok then
      assert(not tostring(message):find "interrupted!", message)
      case.fault = tostring(message)
    end
  end
end
if options.warm then
  os.exit(true, true)
end
if not options.no_peers then
  run_peer(list)
end
print(("%s (%s), beside %s."):format(gb.device(), gb.device_description(), options.no_peers and "no peer" or peer))
os.exit(require "sweep.report"(list, measure.on_gpu and 0.9 or 0.8), true)
