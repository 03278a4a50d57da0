-- gb.help. The definitions in types/api are parsed at its first use, by the modules in help/.
local check = require "gibbous.support.check"
local core = require "gibbous.core"

local plain = {}

---@param subject any
function plain.help(subject)
  local lookup = require "gibbous.help.lookup"
  local text = subject == nil and lookup.overview() or lookup.explain(subject)
  if text then
    io.stdout:write(text, "\n")
  elseif type(subject) == "string" then
    check.fail("%s", lookup.suggest(subject))
  else
    core.expected(subject, "the subject", "a function or an object of gibbous, or a name")
  end
end

require("gibbous.support.publish").plain(plain)
