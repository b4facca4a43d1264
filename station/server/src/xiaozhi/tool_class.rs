//! Classifies a device's tool by its name and description. The firmware declares neither whether
//! a tool moves the robot nor whether it takes the device offline.

/// Name suffixes of tools that are withheld. The firmware runs its owner's tools for any caller,
/// whether or not it lists them. `servo_move` would bypass the joint limits, `set_trim` is
/// permanent, `disp.network` enters Wi-Fi set-up, and `switch_tft` reboots.
const WITHHELD_SUFFIXES: [&str; 9] = [
    "get_system_info",
    "screen_get_info",
    "screen_snapshot",
    "screen_preview_image",
    "set_download_url",
    "servo_move",
    "set_trim",
    "disp_network",
    "switch_tft",
];
/// Words in the name of a tool that takes the device offline.
const OFFLINE_NAME_WORDS: &str = "reboot restart shutdown poweroff factory firmware ota wifi";
/// The Chinese for "set up the network" and "restart the device", in such a tool's description.
const OFFLINE_DESCRIPTION_PHRASES: [&str; 2] = ["配网", "重启设备"];
/// Components without a motor, and the actions that they take. Both must match, since a lamp or a
/// screen may also be a robot's head.
const STATIONARY_COMPONENTS: &str =
    "audio_speaker aec screen display disp gif light lamp led led_strip music battery power model";
const STATIONARY_ACTIONS: &str = "set turn_on turn_off on off show clear switch blink scroll play pause resume stop param enable";
/// Actions that move nothing, on any component.
const STATIONARY_SUFFIXES: [&str; 7] = [
    "take_photo",
    "set_camera_flipped",
    "set_led_color",
    "set_press_to_talk",
    "set_aec",
    "create_reminder",
    "stop_reminder",
];
/// After `get`, these make a motion and not a query, as in `get_up`.
const MOTION_PARTICLES: &str = "up down on off in out back away closer ready moving";
/// Words that set a pose, even on a stationary component.
const POSE_WORDS: &str = "angle angles pose position servo motor pan tilt";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ToolClass {
    /// Never offered or called.
    Withheld,
    /// Known to move nothing.
    Stationary,
    /// Assumed to move the robot, as every unknown tool is.
    Moving,
}

pub(super) fn classify_tool(own_name: &str, description: &str) -> ToolClass {
    let name = own_name.to_ascii_lowercase();
    let flat_name = name.replace(['.', '-'], "_");
    let has_word = |list| flat_name.split('_').any(|word| is_listed(list, word));
    let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| flat_name.ends_with(suffix));
    let mut segments = name.rsplit('.');
    let (action, component) = (segments.next().unwrap_or_default(), segments.next());
    let mut action_words = action.split('_');
    let (verb, object) = (action_words.next().unwrap_or_default(), action_words.next());

    let is_query = verb == "get" && object.is_some_and(|word| !is_listed(MOTION_PARTICLES, word));
    let goes_offline = has_word(OFFLINE_NAME_WORDS)
        || OFFLINE_DESCRIPTION_PHRASES.iter().any(|phrase| description.contains(phrase));
    let is_stationary_action = component.is_some_and(|it| is_listed(STATIONARY_COMPONENTS, it))
        && (is_listed(STATIONARY_ACTIONS, verb) || is_listed(STATIONARY_ACTIONS, action))
        && !has_word(POSE_WORDS);
    if has_suffix(&WITHHELD_SUFFIXES) || goes_offline && !is_query {
        ToolClass::Withheld
    } else if is_query || is_stationary_action || has_suffix(&STATIONARY_SUFFIXES) {
        ToolClass::Stationary
    } else {
        ToolClass::Moving
    }
}

/// Whether the name of a moving tool says that it ends motion, as `stop` and `emergency_stop` do.
pub(super) fn is_stop_tool_name(own_name: &str) -> bool {
    let action = own_name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    action.split(['_', '-']).any(|word| is_listed("stop halt estop", word))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use super::{ToolClass::*, *};

    #[test]
    fn a_tool_is_moving_unless_it_is_known_to_be_stationary_or_withheld() {
        for (expected, names) in [
            (
                Withheld,
                "reboot upgrade_firmware disp.network res.esp_restart system.switch_TFT \
                 system.reconfigure_wifi otto.set_trim screen.get_info factory_reset",
            ),
            (
                Stationary,
                "get_device_status audio_speaker.set_volume screen.set_theme AEC.set_mode \
                 lamp.turn_on led_strip.blink otto.get_status robot.stop_reminder \
                 camera.take_photo network.get_wifi_status",
            ),
            (
                Moving,
                "edarobot.walk_forward chassis.turn_left dog.get_up lamp.nod lamp.set_angle \
                 camera.pan screen.rotate gripper.set frobnicate",
            ),
        ] {
            for name in names.split(' ') {
                assert_eq!(classify_tool(&format!("self.{name}"), ""), expected, "{name}");
            }
        }
        assert_eq!(classify_tool("self.net.setup", "重新配网"), Withheld);
    }
}
