-- What models.c does with an input: each reader must refuse it by name, or give a model that works and saves again.
-- Run with a folder, this writes the first inputs there.
local core = require "gibbous.core"
local gb = require "gibbous"
gb.set_device "cpu"

if ... then
  local X = gb.rand(9, 2)
  local map = gb.som.new { rows = 2, cols = 2, dim = 2, topology = "hexagonal", toroidal = true }
  map:save(... .. "/new map")
  map:train(X, { mode = "online", steps = 3 }):save(... .. "/trained map")
  gb.dia.from_dense(X, { -1, 0 }):save(... .. "/matrix")
  gb.dia.local_filters(2, 2, 1, 1, 2):save(... .. "/layer")
  return
end

local path = assert(os.getenv "FUZZ_FILE")

---@param bytes string
local function write(bytes)
  local file <close> = assert(io.open(path, "wb"))
  file:write(bytes)
end

---@param load fun(path: string): any
---@param use fun(model: any)
local function try(load, use)
  local loaded, model = pcall(load, path)
  if loaded then
    use(model)
    model:save(path)
    load(path)
  elseif not model:find("cannot read " .. path, 1, true) then
    error(model, 0)
  end
end

---@param bytes string
return function(bytes)
  write(bytes)
  try(gb.som.load, function(map)
    local run = map.position
    assert(#map:umatrix() == map.rows and (not run or 0 <= run.done and run.done <= run.total))
  end)
  -- Few inputs would get past a matrix's checksum, so each is also given the right one.
  for _, attempt in ipairs {
    bytes,
    bytes:sub(1, -5) .. ("<I4"):pack(core.crc32(bytes:sub(17, -5), "", "")),
  } do
    write(attempt)
    try(gb.dia.load, function(matrix)
      assert(matrix:diagonal_means():ndim() == 1)
    end)
  end
end
