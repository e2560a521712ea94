import pytest

from rumorbench import ProtocolSpec


@pytest.mark.parametrize("name", ["strict", "a:b", "../a", ""])
def test_protocol_spec_rejects_reserved_or_malformed_name(name):
    with pytest.raises(ValueError, match="a protocol's name"):
        ProtocolSpec(name, list)
