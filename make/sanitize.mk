# The specs under AddressSanitizer, UBSan and LeakSanitizer.
