local h = require "spec.support.helpers"

local function on_terminal(code)
  local command = h.build .. "/bin/gibbous --device cpu -e " .. h.quote(code)
  return (h.shell("script -qec " .. h.quote(command) .. " /dev/null </dev/null"))
end

-- The library's clock, which a spec advances by hand.
local CLOCK = "local now = 0; require('gibbous.core').clock = function() return now end "

describe("a progress bar with a delay #process", function()
  local code = CLOCK
    .. "local bar = gb.progress(4, { delay = 1 }) for _ = 1, 4 do now = now + %g; bar:update() end"

  it("appears only when the work is long", function()
    assert.equal("", on_terminal(code:format(0.2)))
    assert.truthy(
      on_terminal(code:format(0.6)):find "^\r%[#+ +%]  50%% in 1.2 s, 1 s left.*100%% in 2.4 s.*\n$"
    )
  end)
end)
