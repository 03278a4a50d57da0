-- Lua's collector sees a tensor's handle, and not the memory behind it.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local BYTES = 256 << 20

local function fill()
  return gb.ones(BYTES // 4)
end

h.each_device("256 MiB, filled and dropped 2,000 times", function()
  for path, make in pairs { eagerly = fill, ["in a fused call"] = gb.fuse(fill) } do
    it(path .. ", takes bounded memory though nobody collects #large", function()
      gb.empty_cache()
      gb.reset_peak()
      local before = gb.counters().bytes_in_use
      for _ = 1, 2000 do
        assert.equal(1, make()[-1])
      end
      assert.is_true(gb.counters().bytes_peak - before <= 4 * BYTES)
    end)
  end
end)
