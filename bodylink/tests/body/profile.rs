//! Profile files, as people write them.

use bodylink::{BusKind, Profile, mock::Scenario};

#[test]
fn an_error_names_its_line_and_key() {
    let text = "driver = \"sts\"\n\n[joints.neck]\nchannel = 1\nmin = -45\nmax = 30\n";
    for (valid, invalid, expected) in [
        ("30", "\"30\"", ["line 6:", "joints.neck.max"]),
        ("max", "mxa", ["line 6:", "unknown field `mxa`"]),
        ("sts", "stz", ["line 1:", "`dynamixel`"]),
        ("driver", "drivr", ["line 1:", "unknown field `drivr`"]),
        ("min ", "min\u{a0}", ["line 5:", "non-breaking space"]),
    ] {
        let error = Profile::parse(&text.replace(valid, invalid)).unwrap_err();
        assert!(expected.iter().all(|part| error.contains(part)), "{invalid}: {error}");
    }
    assert!(Scenario::parse("changes =\u{a0}[]").unwrap_err().contains("non-breaking space"));
}

#[test]
fn the_driver_name_is_case_insensitive() {
    for (name, expected) in [("STS", BusKind::Sts), ("Dynamixel", BusKind::Dynamixel)] {
        let text = format!("driver = '{name}'\njoints.neck = {{ channel = 1, min = 0, max = 9 }}");
        assert_eq!(Profile::parse(&text).unwrap().driver, Some(expected));
    }
}

#[test]
fn limits_outside_the_servo_travel_are_refused() {
    for (driver, joint, expected_travel) in [
        ("dynamixel", "min = -180, max = 180", None),
        ("dynamixel", "min = -90, max = 270", Some("-180.0 to 180.0")),
        ("sts", "min = -45, max = 200, zero = 512", None),
        ("sts", "min = -45, max = 200, zero = 512, reversed = true", Some("-315.0 to 45.0")),
        ("scs", "min = -160, max = 0", Some("-150.0 to 150.0")),
        ("firmata", "min = 0, max = 180", Some("-90.0 to 90.0")),
    ] {
        let text = format!("driver = '{driver}'\njoints.neck = {{ channel = 1, {joint} }}");
        match (Profile::parse(&text), expected_travel) {
            (Err(error), Some(travel)) => assert!(error.contains(travel), "{error}"),
            (result, _) => assert!(result.is_ok() && expected_travel.is_none(), "{text}"),
        }
    }
}
